#pragma once

#include <atomic>
#include <mutex>
#include <thread>

namespace yuba::host {

// A lock between an application that enters all the time and a background thread that seldom does.
//
// An atomic instruction would make each send wait for its stores to reach the other core. So an application that calls
// from one thread at a time only writes a flag and reads another, and the background thread pays for both with
// membarrier(2). Concurrent callers, and kernels without that call, get a plain mutex.
class Ownership {
public:
    explicit Ownership(bool concurrent_callers);

    // The application's stay in the engine.
    class Visit {
    public:
        explicit Visit(Ownership& ownership) : ownership_(ownership) {
            if (!ownership_.enter_without_lock()) [[unlikely]]
                locked_ = ownership_.lock_for_visit();
        }
        Visit(const Visit&) = delete;
        Visit& operator=(const Visit&) = delete;
        [[gnu::always_inline]] ~Visit() {
            if (locked_) [[unlikely]] {
                ownership_.mutex_.unlock();
            } else {
                ownership_.inside_.store(false, std::memory_order_release);
            }
        }

    private:
        Ownership& ownership_;
        bool locked_ = false;
    };

    // While this lasts, the thread that has seized the engine may pay it visits as the application would.
    class Deputy {
    public:
        explicit Deputy(Ownership& ownership) : ownership_(ownership) {
            ownership_.deputy_ = std::this_thread::get_id();
        }
        Deputy(const Deputy&) = delete;
        Deputy& operator=(const Deputy&) = delete;
        ~Deputy() { ownership_.deputy_ = std::thread::id(); }

    private:
        Ownership& ownership_;
    };

    // For the background thread. The result holds the lock only if the application was outside.
    std::unique_lock<std::mutex> try_seize();

    // Whoever only polls should stand back while this holds.
    [[nodiscard]] bool is_awaited() const { return waiting_.load(std::memory_order_relaxed) != 0; }

private:
    bool enter_without_lock() {
        if (concurrent_callers_) return false;
        inside_.store(true, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (!must_lock_.load(std::memory_order_acquire)) [[likely]]
            return true;
        inside_.store(false, std::memory_order_release);
        return false;
    }
    // Returns false to a deputy, which has the lock already.
    bool lock_for_visit();

    const bool concurrent_callers_;
    std::atomic<bool> inside_ = false;
    std::atomic<bool> must_lock_ = true;  // changes only under the mutex
    std::atomic<unsigned> waiting_ = 0;
    std::atomic<std::thread::id> deputy_;
    std::mutex mutex_;
};

}  // namespace yuba::host

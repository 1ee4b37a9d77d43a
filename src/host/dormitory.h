#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "host/doorbell.h"

namespace yuba::host {

// Lets any number of threads sleep until a doorbell rings or a further descriptor is readable. One of them watches the
// two, and wakes the others.
class Dormitory {
public:
    // The doorbell hangs among `bells` while any thread is in.
    Dormitory(Bells& bells, int descriptor) : bells_(bells), descriptor_(descriptor) {}

    // A thread's time here, from before its last look at what it waits for. No ring after its start is missed.
    class Stay {
    public:
        explicit Stay(Dormitory& dormitory);
        Stay(const Stay&) = delete;
        Stay& operator=(const Stay&) = delete;
        ~Stay();

        enum class Waking { rung, descriptor, otherwise };
        // A signal, or the waking of another thread, may end it before the limit.
        Waking sleep(std::chrono::nanoseconds limit);

    private:
        Dormitory& dormitory_;
        uint64_t rings_at_start_ = 0;
    };

    // Counts as a ring. For any thread of this process; with nobody in, it costs one load.
    void rouse() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (occupants_.load(std::memory_order_relaxed) != 0) [[unlikely]]
            rouse_occupants();
    }

    [[nodiscard]] const Doorbell& doorbell() const { return doorbell_; }

private:
    [[gnu::cold]] void rouse_occupants();
    // Returns whether the descriptor is readable.
    bool watch(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds limit);

    std::atomic<unsigned> occupants_ = 0;  // changes only under the mutex
    Bells& bells_;
    int descriptor_;
    Doorbell doorbell_;
    std::mutex mutex_;
    std::condition_variable changed_;
    uint64_t rings_ = 0;
    bool is_watched_ = false;
};

}  // namespace yuba::host

#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "host/event_loop.h"
#include "host/ownership.h"
#include "host/timer.h"

namespace yuba::endpoint {

// Stands in for the application while that computes: on the background loop it takes the engine over, sends what is
// queued and moves transfers. While the application polls, it only glances at a counter; with no work it sleeps.
class Assistant {
public:
    enum class Need {
        nothing,
        ticks,    // regular calls
        network,  // a call whenever the network's descriptor is readable
        network_and_ticks,
    };
    // `work` runs with the engine owned, and says what it needs next.
    Assistant(host::EventLoop& loop, host::Ownership& ownership, int network_descriptor, std::function<Need()> work);

    // These four are for the application's thread, inside the engine.
    void note_poll() {
        polls_.store(polls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        if (serving_.load(std::memory_order_relaxed) >= Need::network) [[unlikely]]
            serve(Need::ticks);
    }
    void stand_by() {
        if (serving_.load(std::memory_order_relaxed) != Need::ticks) [[unlikely]]
            serve(Need::ticks);
    }
    void stand_down() { serve(Need::nothing); }
    // Has the work done within a tenth of a millisecond, unless the application polls before that.
    void hurry() {
        hurried_at_poll_.store(polls_.load(std::memory_order_relaxed), std::memory_order_relaxed);
        if (!hurried_.load(std::memory_order_relaxed)) set_hurried();
    }

    // For the loop's thread: works now if the engine is free, and otherwise as soon as the application stays away.
    void step_in();

private:
    void serve(Need need);
    void set_hurried();
    void on_tick();
    bool try_working(bool application_is_near);

    host::EventLoop& loop_;
    host::Ownership& ownership_;
    int network_descriptor_;
    std::function<Need()> work_;

    std::atomic<uint64_t> polls_ = 0;
    std::atomic<uint64_t> hurried_at_poll_ = 0;
    std::atomic<bool> hurried_ = false;
    std::atomic<Need> serving_ = Need::nothing;
    uint64_t polls_at_tick_ = 0;

    std::mutex mutex_;  // for the timer, the watch and changes of `serving_`
    host::Timer timer_;
    host::EventLoop::Watch timer_watch_;
    host::EventLoop::Watch network_watch_;
};

}  // namespace yuba::endpoint

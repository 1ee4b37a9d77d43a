#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "host/doorbell.h"
#include "host/event_loop.h"
#include "host/ownership.h"
#include "host/timer.h"

namespace yuba::endpoint {

// Stands in for the application while that computes: on the background loop it takes the engine over, sends what is
// queued and moves transfers. While the application polls, it only glances at a counter; with no work it sleeps.
class Assistant {
public:
    struct Need {
        bool ticks : 1 = false;    // regular calls
        bool network : 1 = false;  // a call whenever the network's descriptor is readable
        bool inbox : 1 = false;    // a call after a frame from this host; the ticks make up for one that rings no bell

        bool operator==(const Need&) const = default;
    };
    // `work` runs with the engine owned, and says what it needs next.
    Assistant(host::EventLoop& loop, host::Ownership& ownership, int network_descriptor, host::Bells& inbox_bells,
              std::function<Need()> work);

    // These five are for the application's thread, inside the engine.
    void note_poll() {
        polls_.store(polls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        if (const Need serving = serving_.load(std::memory_order_relaxed); serving.network || serving.inbox)
            [[unlikely]]
            serve({.ticks = true});
    }
    void stand_by() {
        if (serving_.load(std::memory_order_relaxed) != Need{.ticks = true}) [[unlikely]]
            serve({.ticks = true});
    }
    void stand_down() { serve({}); }
    // Has the work done within a tenth of a millisecond, unless the application polls before that.
    void hurry() {
        hurried_at_poll_.store(polls_.load(std::memory_order_relaxed), std::memory_order_relaxed);
        has_relied_on_alarm_ = true;
        if (!hurried_.load(std::memory_order_relaxed)) set_hurried();
    }
    // After a poll that has done that work and found no other.
    void note_leisure() {
        if (has_relied_on_alarm_) [[unlikely]]
            put_alarm_off();
    }

    // For any thread: some work should not wait long once the application leaves. After a while without any, ticks grow
    // rare: each costs a computing rank some 20 microseconds.
    void alert() {
        const bool was_calm = is_calm();
        ticks_since_alert_.store(0, std::memory_order_relaxed);
        if (was_calm) [[unlikely]]
            change_pace();
    }

    // For the loop's thread: works now if the engine is free, and otherwise as soon as the application stays away.
    void step_in();
    // Likewise, but only if the engine is free, and without a change to what it waits for.
    void look_in() { try_working(true); }

private:
    static constexpr unsigned ticks_until_calm = 16;

    [[nodiscard]] bool is_calm() const {
        return ticks_since_alert_.load(std::memory_order_relaxed) >= ticks_until_calm;
    }
    [[nodiscard]] std::chrono::nanoseconds tick() const;
    void change_pace();
    void serve(Need need);
    void hang_doorbell() { (void)inbox_bells_.hang(doorbell_); }
    void set_hurried();
    void put_alarm_off();
    void on_tick();
    bool try_working(bool application_is_near);

    host::EventLoop& loop_;
    host::Ownership& ownership_;
    int network_descriptor_;
    host::Bells& inbox_bells_;
    std::function<Need()> work_;

    std::atomic<uint64_t> polls_ = 0;
    std::atomic<uint64_t> hurried_at_poll_ = 0;
    std::atomic<unsigned> ticks_since_alert_ = 0;
    std::atomic<bool> hurried_ = false;
    std::atomic<Need> serving_ = Need{};
    uint64_t polls_at_tick_ = 0;
    bool has_relied_on_alarm_ = false;
    std::atomic<std::chrono::steady_clock::time_point> alarm_set_at_;

    std::mutex mutex_;  // for the timer, the watch and changes of `serving_`
    host::Timer timer_;
    host::Doorbell doorbell_;
    host::EventLoop::Watch timer_watch_;
    host::EventLoop::Watch doorbell_watch_;
    host::EventLoop::Watch network_watch_;
};

}  // namespace yuba::endpoint

#include "endpoint/assistant.h"

#include <sys/epoll.h>

namespace yuba::endpoint {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds alert_tick = 2ms;
constexpr std::chrono::nanoseconds calm_tick = 20ms;
constexpr std::chrono::nanoseconds hurried_tick = 100us;

}  // namespace

Assistant::Assistant(host::EventLoop& loop, host::Ownership& ownership, int network_descriptor,
                     host::Bells& inbox_bells, std::function<Need()> work)
    : loop_(loop),
      ownership_(ownership),
      network_descriptor_(network_descriptor),
      inbox_bells_(inbox_bells),
      work_(std::move(work)),
      timer_watch_(loop.watch(timer_.descriptor().get(), EPOLLIN, [this] { on_tick(); })),
      doorbell_watch_(loop.watch(doorbell_.descriptor(), EPOLLIN, [this] {
          if (doorbell_.answer() && serving_.load().inbox) step_in();
      })) {}

std::chrono::nanoseconds Assistant::tick() const { return is_calm() ? calm_tick : alert_tick; }

void Assistant::change_pace() {
    const std::scoped_lock lock(mutex_);
    if (serving_.load().ticks) timer_.start(hurried_ ? hurried_tick : tick(), tick());
}

void Assistant::serve(Need need) {
    const std::scoped_lock lock(mutex_);
    const Need before = serving_.exchange(need);
    if (before == need) return;
    if (need.network != before.network) {
        network_watch_ =
            need.network ? loop_.watch(network_descriptor_, EPOLLIN, [this] { step_in(); }) : host::EventLoop::Watch();
    }
    need.inbox ? hang_doorbell() : inbox_bells_.take_down(doorbell_);
    need.ticks ? timer_.start(tick(), tick()) : timer_.stop();
    hurried_ = false;
}

void Assistant::set_hurried() {
    serve({.ticks = true});
    const std::scoped_lock lock(mutex_);
    hurried_ = true;
    alarm_set_at_ = std::chrono::steady_clock::now();
    timer_.start(hurried_tick, tick());
}

// That takes microseconds, but now nothing waits. It spares us an interruption, and the next burst the setting.
void Assistant::put_alarm_off() {
    has_relied_on_alarm_ = false;
    if (hurried_ && std::chrono::steady_clock::now() - alarm_set_at_.load() > hurried_tick * 2 / 5) set_hurried();
}

void Assistant::on_tick() {
    if (!timer_.take_expiry()) return;
    if (!is_calm() && ++ticks_since_alert_ == ticks_until_calm) change_pace();
    const uint64_t polls = polls_.load(std::memory_order_relaxed);
    const bool application_is_near = std::exchange(polls_at_tick_, polls) != polls;
    const bool is_due = hurried_.exchange(false) && hurried_at_poll_.load() == polls_.load();
    if (is_due || !application_is_near) {
        if (!try_working(application_is_near) && is_due) set_hurried();
    }
}

void Assistant::step_in() {
    if (!try_working(false)) serve({.ticks = true});
}

bool Assistant::try_working(bool application_is_near) {
    const std::unique_lock owned = ownership_.try_seize();
    if (!owned) return false;
    const host::Ownership::Deputy deputy(ownership_);
    // A ring has taken it down. It goes up before the work, so that what the work misses rings again.
    if (serving_.load().inbox) hang_doorbell();
    const Need need = work_();
    if (!application_is_near) serve(need);
    return true;
}

}  // namespace yuba::endpoint

#include "endpoint/assistant.h"

#include <sys/epoll.h>

namespace yuba::endpoint {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds tick = 2ms;
constexpr std::chrono::nanoseconds hurried_tick = 100us;

}  // namespace

Assistant::Assistant(host::EventLoop& loop, host::Ownership& ownership, int network_descriptor,
                     std::function<Need()> work)
    : loop_(loop),
      ownership_(ownership),
      network_descriptor_(network_descriptor),
      work_(std::move(work)),
      timer_watch_(loop.watch(timer_.descriptor().get(), EPOLLIN, [this] { on_tick(); })) {}

void Assistant::serve(Need need) {
    const std::scoped_lock lock(mutex_);
    if (serving_.exchange(need) == need) return;
    network_watch_ = {};
    if (need >= Need::network) network_watch_ = loop_.watch(network_descriptor_, EPOLLIN, [this] { step_in(); });
    need == Need::ticks || need == Need::network_and_ticks ? timer_.start(tick, tick) : timer_.stop();
    hurried_ = false;
}

void Assistant::set_hurried() {
    serve(Need::ticks);
    const std::scoped_lock lock(mutex_);
    hurried_ = true;
    timer_.start(hurried_tick, tick);
}

void Assistant::on_tick() {
    if (!timer_.take_expiry()) return;
    const uint64_t polls = polls_.load(std::memory_order_relaxed);
    const bool application_is_near = std::exchange(polls_at_tick_, polls) != polls;
    const bool is_due = hurried_.exchange(false) && hurried_at_poll_.load() == polls_.load();
    if (is_due || !application_is_near) {
        if (!try_working(application_is_near) && is_due) set_hurried();
    }
}

void Assistant::step_in() {
    if (!try_working(false)) serve(Need::ticks);
}

bool Assistant::try_working(bool application_is_near) {
    const std::unique_lock owned = ownership_.try_seize();
    if (!owned) return false;
    const host::Ownership::Deputy deputy(ownership_);
    const Need need = work_();
    if (!application_is_near) serve(need);
    return true;
}

}  // namespace yuba::endpoint

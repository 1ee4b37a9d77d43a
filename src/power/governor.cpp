#include "power/governor.h"

namespace yuba::power {

Governor::Governor(std::optional<Duration> idle_time, Duration patience, Time now)
    : idle_time_(idle_time), patience_(patience), last_event_(now) {}

bool Governor::try_hold() {
    if (is_suspending()) return false;
    ++holds_;
    awake_until_ = {};
    return true;
}

void Governor::release(Time now) {
    --holds_;
    last_event_ = now;
}

void Governor::note_activity(Time now) {
    if (!is_suspending()) last_event_ = now;
}

bool Governor::try_suspend(Time now) {
    if (holds_ > 0 || is_suspending()) return false;
    awaits_command_ = awaits_resume_ = true;
    last_event_ = now;
    return true;
}

void Governor::note_command_ended(bool succeeded, Time now) {
    awaits_command_ = false;
    if (!succeeded) awaits_resume_ = false;
    rest(now);
}

void Governor::note_resumed(Time now) {
    awaits_resume_ = false;
    rest(now);
}

void Governor::abandon(Time now) { note_resumed(now); }

Time Governor::deadline() const {
    if (is_suspending()) return last_event_ + patience_;
    if (holds_ > 0 || !idle_time_) return Time::max();
    return std::max(last_event_ + *idle_time_, awake_until_);
}

void Governor::rest(Time now) {
    last_event_ = now;
    awake_until_ = now + least_time_awake;
}

}  // namespace yuba::power

#include "power/wake_schedule.h"

namespace yuba::power {

WakeSchedule::WakeSchedule(double hosts_a_second, Duration timeout)
    : gap_(std::chrono::ceil<Duration>(std::chrono::duration<double>(1 / hosts_a_second))), timeout_(timeout) {}

size_t WakeSchedule::first_in_line() const {
    return std::ranges::min_element(sleepers_, {}, [](const auto& entry) { return entry.second.next_packet; })->first;
}

Time WakeSchedule::next_packet() const {
    return sleepers_.empty() ? Time::max() : std::max(next_turn_, sleepers_.at(first_in_line()).next_packet);
}

std::optional<size_t> WakeSchedule::take_due(Time now) {
    if (now < next_packet()) return std::nullopt;
    const size_t host = first_in_line();
    Sleeper& sleeper = sleepers_.at(host);
    // The first packet may have come while the host was still going to sleep, so the time runs from the second, which
    // the rate may have held up.
    if (++sleeper.packets == 2) sleeper.hopeless = now + std::max(timeout_ - repeat_gap, repeat_gap);
    sleeper.next_packet = now + repeat_gap;
    next_turn_ = now + gap_;
    return host;
}

bool WakeSchedule::is_hopeless(size_t host, Time now) const { return now >= sleepers_.at(host).hopeless; }

}  // namespace yuba::power

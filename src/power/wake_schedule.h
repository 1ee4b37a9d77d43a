#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "power/clock.h"

namespace yuba::power {

// Decides when each sleeping host gets a magic packet, and when it has had its chance. It does no I/O.
//
// Any packet may be the one that wakes a host, so repeats count against the rate too.
class WakeSchedule {
public:
    static constexpr Duration repeat_gap = std::chrono::seconds(1);

    WakeSchedule(double hosts_a_second, Duration timeout);

    // Does nothing if the host is on the schedule.
    void add(size_t host) { sleepers_.try_emplace(host); }
    void remove(size_t host) { sleepers_.erase(host); }

    [[nodiscard]] Time next_packet() const;
    // The host that has waited longest for a packet, if one may go now.
    std::optional<size_t> take_due(Time now);
    // Not before `timeout` has passed since its first packet, and a repeat has had time to work.
    [[nodiscard]] bool is_hopeless(size_t host, Time now) const;

private:
    struct Sleeper {
        Time next_packet{};
        unsigned packets = 0;
        Time hopeless = Time::max();
    };
    [[nodiscard]] size_t first_in_line() const;

    Duration gap_;
    Duration timeout_;
    Time next_turn_{};
    std::map<size_t, Sleeper> sleepers_;
};

}  // namespace yuba::power

#pragma once

#include <cstddef>
#include <optional>

#include "power/clock.h"

namespace yuba::power {

// Decides between a job's hold on a host and the host's suspension. It does no I/O.
//
// A suspension begins only without holds, and no hold is granted until it is over. That is later than its command's
// end: `systemctl suspend` returns while the host is still awake.
class Governor {
public:
    // After a suspension the network needs time to come back, and whoever woke the host must get through.
    static constexpr Duration least_time_awake = std::chrono::seconds(30);

    // Without an `idle_time` the host is never due. `patience` bounds the command, and then the wait for its effect.
    Governor(std::optional<Duration> idle_time, Duration patience, Time now);

    [[nodiscard]] bool try_hold();
    void release(Time now);
    void note_activity(Time now);

    [[nodiscard]] bool try_suspend(Time now);
    void note_command_ended(bool succeeded, Time now);
    void note_resumed(Time now);
    // Gives up a suspension that has not come about. Its command must have ended.
    void abandon(Time now);

    [[nodiscard]] size_t holds() const { return holds_; }
    [[nodiscard]] bool is_suspending() const { return awaits_command_ || awaits_resume_; }
    // When to try to suspend; or, during a suspension, when to end the command or else to abandon it.
    [[nodiscard]] Time deadline() const;

private:
    void rest(Time now);

    std::optional<Duration> idle_time_;
    Duration patience_;
    size_t holds_ = 0;
    bool awaits_command_ = false;
    bool awaits_resume_ = false;
    Time last_event_;
    Time awake_until_{};
};

}  // namespace yuba::power

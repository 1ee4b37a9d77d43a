#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "power/activity.h"
#include "power/channel.h"
#include "power/config.h"
#include "power/governor.h"
#include "power/shell_command.h"

namespace yuba::power {

// The agent's side that faces its host: it watches for activity, runs the commands, and notices a resume.
class Warden {
public:
    // Blocks the signals that it takes. `config` must outlive it.
    Warden(const Config& config, bool is_head);

    // `catch_up` is due when this descriptor is readable, and at the deadline.
    [[nodiscard]] int descriptor() const { return signals_.get(); }
    [[nodiscard]] Time deadline() const;
    // Returns whether the host has been asleep since the last call.
    bool catch_up();
    void suspend_if_due();

    // A hold is granted if the answer is `held`, and then needs its `release`.
    Answer answer(Request request, const std::string& caller);
    void release();

private:
    bool has_resumed();
    void follow_suspension(Time now);
    Answer status();
    Answer suspend(const std::string& cause);
    Answer rejoin();
    void look_around();

    const Config& config_;
    bool is_head_;
    Descriptor signals_;
    Governor governor_;
    LoadMeter load_;
    Duration time_asleep_;
    Time next_look_;
    std::string occupant_;  // what kept the host awake at the last look
    std::optional<ShellCommand> suspend_command_;
    std::optional<ShellCommand> rejoin_command_;
};

}  // namespace yuba::power

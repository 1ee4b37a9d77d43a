#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace yuba::power {

// One of the owner's commands, running under /bin/sh. It is not ended with this object: to cut a suspension short
// could do harm.
class ShellCommand {
public:
    // Throws an Error if there can be no shell.
    explicit ShellCommand(std::string command);

    // Its status as from waitpid, once, when it has ended.
    [[nodiscard]] std::optional<int> take_status() const;
    void kill() const;

private:
    pid_t id_ = 0;
};

}  // namespace yuba::power

#include "power/shell_command.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"

namespace yuba::power {

ShellCommand::ShellCommand(std::string command) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);  // its mask is empty, and its group a new one
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    std::string shell = "/bin/sh";
    std::string option = "-c";
    const std::array<char*, 4> words = {shell.data(), option.data(), command.data(), nullptr};
    const int error = posix_spawn(&id_, shell.c_str(), nullptr, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw Error("cannot run {}: {}", shell, describe_errno(error));
}

std::optional<int> ShellCommand::take_status() const {
    int status = 0;
    return waitpid(id_, &status, WNOHANG) == id_ ? std::optional(status) : std::nullopt;
}

void ShellCommand::kill() const { ::kill(-id_, SIGKILL); }

}  // namespace yuba::power

#include "cli/child.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "base/error.h"
#include "cli/output.h"

namespace yuba::cli {
namespace {

std::optional<rlimit> users_descriptor_limit;

}  // namespace

Child::Child(const std::function<void()>& body) {
    const pid_t parent = getpid();
    std::signal(SIGCHLD, SIG_DFL);  // if it came to us ignored, there would be no status to wait for
    id_ = checked(fork(), "start a process");
    if (id_ != 0) return;
    try {
        checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie a process to its parent");
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        if (getppid() == parent) body();
    } catch (const std::exception& error) {
        complain(error.what());
    }
    _exit(EXIT_FAILURE);
}

Child::~Child() {
    if (ended_) return;
    // Along with whatever it has started, if it leads a group.
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
}

void Child::signal(int number) const {
    if (!ended_) kill(id_, number);
}

bool Child::has_ended() {
    ended_ = ended_ || waitpid(id_, &status_, WNOHANG) == id_;
    return ended_;
}

void raise_descriptor_limit() {
    if (users_descriptor_limit) return;
    checked(getrlimit(RLIMIT_NOFILE, &users_descriptor_limit.emplace()), "read the descriptor limit");
    const rlimit most = {users_descriptor_limit->rlim_max, users_descriptor_limit->rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
}

void restore_descriptor_limit() {
    if (users_descriptor_limit) setrlimit(RLIMIT_NOFILE, &*users_descriptor_limit);
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

void become(std::vector<std::string> command) {
    execvp(command[0].c_str(), c_strings(command).data());
    throw Error("cannot run {}: {}", command[0], describe_errno(errno));
}

}  // namespace yuba::cli

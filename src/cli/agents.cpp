#include "cli/agents.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "cli/remote_shell.h"
#include "power/clock.h"

namespace yuba::cli {
namespace {

constexpr std::chrono::seconds time_for_last_words(5);

// The ends become Descriptors only after the fork, which would close those.
struct Pipe {
    Pipe() { checked(pipe2(ends.data(), O_CLOEXEC), "open a pipe to an agent"); }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() { std::ranges::for_each(ends, close); }

    Descriptor keep(size_t end) {
        checked(fcntl(ends[end], F_SETFL, O_NONBLOCK), "set up a pipe to an agent");
        return Descriptor::from([&] { return std::exchange(ends[end], -1); });
    }

    std::array<int, 2> ends{};
};

}  // namespace

Agent::Agent(std::string host, std::vector<std::string> command) : host_(std::move(host)) {
    Pipe input;
    Pipe output;
    Pipe errors;
    process_ = std::make_unique<Child>([&] {
        setpgid(0, 0);  // out of reach of the terminal's Ctrl-C, which is for mpirun
        dup2(input.ends[0], STDIN_FILENO);
        dup2(output.ends[1], STDOUT_FILENO);
        dup2(errors.ends[1], STDERR_FILENO);
        become(command);
    });
    input_ = input.keep(1);
    output_ = output.keep(0);
    errors_ = errors.keep(0);
}

void Agent::send(std::string_view line) {
    if (input_) unsent_.append(line).push_back('\n');
}

std::optional<std::string> Agent::take_line() {
    if (said_.empty()) return std::nullopt;
    std::string line = std::move(said_.front());
    said_.pop_front();
    return line;
}

std::string Agent::why_silent() const {
    if (!complaint_.empty()) return complaint_;
    return has_ended() ? "the remote shell ended without a word" : "it does not answer";
}

void Agent::kill() {
    input_ = {};
    output_ = {};
    errors_ = {};
    process_.reset();
}

void Agent::write_input() {
    const ssize_t size = write(input_.get(), unsent_.data(), unsent_.size());
    if (size >= 0) unsent_.erase(0, size);
    if (size < 0 && errno != EAGAIN && errno != EINTR) input_ = {};
}

void Agent::read_output() {
    if (!output_lines_.fill(output_.get())) output_ = {};
    while (const auto line = output_lines_.next_line()) {
        if (auto said = said_by_agent(*line)) said_.push_back(std::move(*said));
    }
}

void Agent::read_errors() {
    if (!error_lines_.fill(errors_.get())) errors_ = {};
    while (const auto line = error_lines_.next_line()) {
        if (line->starts_with("yuba [")) {
            dprintf(STDERR_FILENO, "%s\n", line->c_str());
        } else if (!line->empty()) {
            complaint_ = line->substr(line->starts_with("yuba: ") ? line->find(' ') + 1 : 0);
        }
    }
}

Agents::Agents(std::span<const JobHost> hosts, const std::vector<std::string>& arguments,
               std::span<const std::string> mpirun_arguments, const SettingSource& settings) {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, nullptr);
    raise_descriptor_limit();

    const RemoteShell shell(mpirun_arguments);
    const std::string first_lines = settings_for_agents(settings);
    for (const JobHost& host : hosts)
        agents_.emplace_back(host.name, shell.command_for(host, arguments)).send(first_lines);
}

void Agents::wait(std::optional<Clock::time_point> deadline, int other) {
    std::vector<pollfd> watched;
    for (const Agent& agent : agents_) {
        watched.push_back({agent.unsent_.empty() ? -1 : agent.input_.get(), POLLOUT, 0});
        watched.push_back({agent.output_.get(), POLLIN, 0});
        watched.push_back({agent.errors_.get(), POLLIN, 0});
    }
    watched.push_back({other, POLLIN, 0});
    const int milliseconds = deadline ? power::milliseconds_until(*deadline) : -1;
    if (poll(watched.data(), watched.size(), milliseconds) < 0 && errno != EINTR) checked(-1, "wait for other hosts");

    auto result = watched.begin();
    for (Agent& agent : agents_) {
        if ((result++)->revents != 0) agent.write_input();
        if ((result++)->revents != 0) agent.read_output();
        if ((result++)->revents != 0) agent.read_errors();
    }
}

bool Agents::wait_until(const std::function<bool()>& is_done, Clock::duration patience) {
    const Clock::time_point deadline = Clock::now() + patience;
    while (!is_done()) {
        if (Clock::now() >= deadline) return false;
        wait(deadline);
    }
    return true;
}

void Agents::hang_up() {
    for (Agent& agent : agents_) agent.input_ = {};
    // A shared ssh connection may keep the standard error open for long after.
    wait_until([&] { return std::ranges::none_of(agents_, [](const Agent& agent) { return !!agent.output_; }); },
               time_for_last_words);
}

}  // namespace yuba::cli

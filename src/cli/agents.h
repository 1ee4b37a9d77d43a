#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "cli/agent_lines.h"
#include "cli/child.h"
#include "cli/job_hosts.h"

namespace yuba::cli {

// The launcher's end of a `yuba` process on one host.
class Agent {
public:
    Agent(std::string host, std::vector<std::string> command);

    [[nodiscard]] const std::string& host() const { return host_; }
    void send(std::string_view line);
    [[nodiscard]] bool has_said_something() const { return !said_.empty(); }
    std::optional<std::string> take_line();

    // Even then it may have lines to take.
    [[nodiscard]] bool has_ended() const { return !output_ && !errors_; }
    [[nodiscard]] bool is_awaited() const { return !has_said_something() && !has_ended(); }
    // The last thing that it or its remote shell complained of, if anything.
    [[nodiscard]] const std::string& complaint() const { return complaint_; }
    [[nodiscard]] std::string why_silent() const;
    void kill();

private:
    friend class Agents;
    void write_input();
    void read_output();
    void read_errors();

    std::string host_;
    Descriptor input_;
    Descriptor output_;
    Descriptor errors_;
    std::unique_ptr<Child> process_;
    std::string unsent_;
    LineReader output_lines_;
    LineReader error_lines_;
    std::deque<std::string> said_;
    std::string complaint_;
};

// Runs `yuba ARGUMENTS...` on all these hosts at once. None of them outlives this object or our process.
class Agents {
public:
    using Clock = std::chrono::steady_clock;

    Agents(std::span<const JobHost> hosts, const std::vector<std::string>& arguments,
           std::span<const std::string> mpirun_arguments, const SettingSource& settings);
    Agents(const Agents&) = delete;
    Agents& operator=(const Agents&) = delete;

    [[nodiscard]] size_t size() const { return agents_.size(); }
    Agent& operator[](size_t index) { return agents_[index]; }
    auto begin() { return agents_.begin(); }
    auto end() { return agents_.end(); }

    // Moves lines in both directions until something happens, which may be that `other` turns readable.
    void wait(std::optional<Clock::time_point> deadline, int other = -1);
    // False if the time runs out first.
    bool wait_until(const std::function<bool()>& is_done, Clock::duration patience);
    // Tells all to go, and waits a little for their last words.
    void hang_up();

private:
    std::vector<Agent> agents_;
};

}  // namespace yuba::cli

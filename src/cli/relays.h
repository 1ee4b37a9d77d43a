#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "cli/agents.h"
#include "cli/run_statistics.h"
#include "job/messages.h"
#include "job/relay_plan.h"

namespace yuba::cli {

// A host that is to run `yuba relay`.
struct RelaySite {
    JobHost host;
    std::optional<topology::NodeId> node;  // if the job has a fabric
    bool holds_ranks;
};

// By any of the host's names and addresses.
std::optional<topology::NodeId> node_of(const topology::Fabric& fabric, const JobHost& host);
// The same, but throws an Error if there is none.
topology::NodeId node_of_job_host(const topology::Fabric& fabric, const JobHost& host);

// Throws an Error if one of the job's hosts is not in the fabric, or has failed. No relay goes to a node that is
// `down`.
std::vector<RelaySite> choose_relay_sites(const std::optional<topology::Fabric>& fabric,
                                          std::span<const std::string> mpirun_arguments,
                                          const topology::Faults& down = {},
                                          job::Coverage coverage = job::Coverage::routes_and_alternatives);

std::vector<JobHost> hosts_of(std::span<const RelaySite> sites);
// The sorted nodes of these sites.
std::vector<topology::NodeId> nodes_of(std::span<const RelaySite> sites);

// The launcher's hold on a job's relays, and its ear for what they pass on.
class Relays {
public:
    // Returns once they listen. A host without ranks that does not answer is left out; one with ranks is an Error.
    Relays(const job::Job& job, std::vector<RelaySite> sites, std::span<const std::string> mpirun_arguments,
           const SettingSource& settings);

    [[nodiscard]] std::vector<topology::NodeId> listening_nodes() const;
    // Deals with reports and deaths until something happens, which may be that `other` turns readable.
    void attend(int other, std::optional<Agents::Clock::time_point> deadline);
    // Ends them all, and returns what they reported.
    RunStatistics finish();

private:
    void await_listening(std::chrono::seconds timeout);
    void take_reports(size_t site);
    void announce(const job::Announcement& announcement);

    const job::Job& job_;
    std::vector<RelaySite> sites_;
    Agents agents_;
    std::vector<bool> is_running_;
    Agents::Clock::time_point start_ = Agents::Clock::now();
    std::set<std::string> topics_;
    RunStatistics statistics_;
    std::vector<std::map<uint64_t, Counters>> counters_;  // of each site, by process
};

}  // namespace yuba::cli

#include "cli/relays.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "cli/relay_agent.h"
#include "host/name.h"
#include "power/clock.h"

namespace yuba::cli {
namespace {

using topology::Fabric;
using topology::NodeId;

// How much longer than the slowest host with ranks we wait for those without.
constexpr std::chrono::seconds grace_for_spare_hosts(3);

// Slurm lets us start nothing outside the allocation, and a port without an address takes no calls.
topology::Faults out_of_reach(const Fabric& fabric, std::span<const NodeId> job_nodes,
                              std::map<NodeId, JobHost>& allocated, topology::Faults unavailable) {
    const std::vector<JobHost> allocation = slurm_allocation();
    for (const JobHost& host : allocation) {
        if (const auto node = node_of(fabric, host)) allocated.emplace(*node, host);
    }
    for (NodeId node = 0; node < fabric.size(); ++node) {
        if (!allocation.empty() && !allocated.contains(node) && !std::ranges::binary_search(job_nodes, node)) {
            unavailable.fail(node);
        }
        for (topology::Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            if (fabric.interface(port).address.empty()) unavailable.fail(port);
        }
    }
    return unavailable;
}

// A failure to print must not end the job.
void tell_user(const std::string& text) { dprintf(STDERR_FILENO, "yuba: %s\n", text.c_str()); }

void warn_of_missing_addresses(const Fabric& fabric, std::vector<RelaySite> sites) {
    std::erase_if(sites, [](const RelaySite& site) { return !site.holds_ranks; });
    if (sites.size() < 2) return;
    const auto lacks_address = [&](topology::Port port) {
        return fabric.link(port).is_cable() && fabric.works(port, {}) && fabric.interface(port).address.empty();
    };
    for (const NodeId node : nodes_of(sites)) {
        for (topology::Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            if (!lacks_address(port)) continue;
            return tell_user(
                fmt::format("cables without addresses, as at {}, will carry nothing; yuba discover finds them",
                            fabric.host_name(node)));
        }
    }
}

}  // namespace

std::optional<NodeId> node_of(const Fabric& fabric, const JobHost& host) {
    if (const auto node = job::find_host(fabric, host.name)) return node;
    if (is_this_host(host.name)) return job::find_this_host(fabric);
    for (const host::IpAddress& address : host::look_up(host.name)) {
        if (const auto node = job::find_host(fabric, address.text())) return node;
        if (const auto node = job::find_host(fabric, host::look_up(address))) return node;
    }
    return std::nullopt;
}

NodeId node_of_job_host(const Fabric& fabric, const JobHost& host) {
    if (const auto node = node_of(fabric, host)) return *node;
    throw Error("the job's host {} is not in the fabric", host.name);
}

std::vector<RelaySite> choose_relay_sites(const std::optional<Fabric>& fabric,
                                          std::span<const std::string> mpirun_arguments, const topology::Faults& down,
                                          job::Coverage coverage) {
    std::vector<RelaySite> sites;
    std::set<NodeId> taken;
    for (const JobHost& host : with_this_host_once(job_hosts(mpirun_arguments))) {
        const auto node = fabric ? std::optional(node_of_job_host(*fabric, host)) : std::nullopt;
        if (node && !fabric->works(*node, {})) throw Error("the job's host {} has failed; leave it out", host.name);
        if (!node || taken.insert(*node).second) sites.push_back({host, node, true});
    }
    if (!fabric) return sites;

    const std::vector<NodeId> job_nodes = nodes_of(sites);
    std::map<NodeId, JobHost> allocated;
    const topology::Faults unavailable = out_of_reach(*fabric, job_nodes, allocated, down);
    for (const NodeId node : job::plan_relays(*fabric, job_nodes, unavailable, coverage)) {
        if (taken.contains(node)) continue;
        const JobHost by_name{fabric->host_name(node), std::nullopt, sites[0].host.user, sites[0].host.ssh_port};
        sites.push_back({allocated.contains(node) ? allocated.at(node) : by_name, node, false});
    }
    return sites;
}

std::vector<JobHost> hosts_of(std::span<const RelaySite> sites) {
    std::vector<JobHost> hosts;
    for (const RelaySite& site : sites) hosts.push_back(site.host);
    return hosts;
}

std::vector<NodeId> nodes_of(std::span<const RelaySite> sites) {
    std::vector<NodeId> nodes;
    for (const RelaySite& site : sites) {
        if (site.node) nodes.push_back(*site.node);
    }
    std::ranges::sort(nodes);
    return nodes;
}

Relays::Relays(const job::Job& job, std::vector<RelaySite> sites, std::span<const std::string> mpirun_arguments,
               const SettingSource& settings)
    : job_(job),
      sites_(std::move(sites)),
      agents_(hosts_of(sites_), {"relay"}, mpirun_arguments, settings),
      is_running_(sites_.size()),
      counters_(sites_.size()) {
    if (job.fabric) warn_of_missing_addresses(*job.fabric, sites_);
    statistics_.fabric = job.fabric;
    const std::string description = job::encode(job);
    for (size_t i = 0; i < sites_.size(); ++i) {
        const std::optional<NodeId> node = sites_[i].node;
        statistics_.hosts.push_back({.name = node && job.fabric ? job.fabric->host_name(*node) : sites_[i].host.name});
        agents_[i].send(description);
        agents_[i].send(node ? std::to_string(*node) : "");
    }
    await_listening(load_settings(settings).peer_timeout);
}

void Relays::await_listening(std::chrono::seconds timeout) {
    const auto have_job_hosts_answered = [&] {
        bool all = true;
        for (size_t i = 0; i < sites_.size() && sites_[i].holds_ranks; ++i) {
            if (agents_[i].has_ended()) return true;
            all = all && agents_[i].has_said_something();
        }
        return all;
    };
    const bool in_time = agents_.wait_until(have_job_hosts_answered, timeout);
    for (size_t i = 0; i < sites_.size() && sites_[i].holds_ranks; ++i) {
        if (agents_[i].has_ended() || (!in_time && agents_[i].is_awaited())) {
            throw Error("cannot start a relay on {}: {}", agents_[i].host(), agents_[i].why_silent());
        }
    }
    agents_.wait_until([&] { return std::ranges::none_of(agents_, &Agent::is_awaited); }, grace_for_spare_hosts);
    for (size_t i = 0; i < sites_.size(); ++i) {
        Agent& agent = agents_[i];
        is_running_[i] = agent.take_line().has_value();
        if (is_running_[i]) continue;
        announce({agent.host(), fmt::format("{} cannot relay: {}", agent.host(), agent.why_silent())});
        agent.kill();
    }
}

std::vector<NodeId> Relays::listening_nodes() const {
    std::vector<RelaySite> listening;
    for (size_t i = 0; i < sites_.size(); ++i) {
        if (is_running_[i]) listening.push_back(sites_[i]);
    }
    return nodes_of(listening);
}

void Relays::attend(int other, std::optional<Agents::Clock::time_point> deadline) {
    agents_.wait(deadline, other);
    for (size_t i = 0; i < sites_.size(); ++i) {
        take_reports(i);
        if (!is_running_[i] || !agents_[i].has_ended()) continue;
        is_running_[i] = false;
        const std::optional<NodeId> node = sites_[i].node;
        const std::string& host = agents_[i].host();
        announce(node ? job::lost_relay(job_, *node)
                      : job::Announcement{host, fmt::format("the relay on {} has stopped", host)});
    }
}

RunStatistics Relays::finish() {
    statistics_.seconds = power::in_seconds(Agents::Clock::now() - start_);
    agents_.hang_up();
    for (size_t i = 0; i < sites_.size(); ++i) {
        take_reports(i);
        for (const auto& [process, counters] : counters_[i]) add_counters(statistics_.hosts[i].counters, counters);
    }
    return std::move(statistics_);
}

void Relays::take_reports(size_t site) {
    HostStatistics& host = statistics_.hosts[site];
    while (const auto line = agents_[site].take_line()) {
        if (*line == relay_has_finished) {
            host.is_complete = true;
            continue;
        }
        // Nothing that a host says may end the job.
        guarded(false, [&] {
            const job::Report report = job::decode_report(*line);
            if (const auto* announcement = std::get_if<job::Announcement>(&report)) {
                announce(*announcement);
            } else {
                const auto& submission = std::get<job::Submission>(report);
                host.add(submission.statistics);
                counters_[site][submission.process] = submission.counters;
            }
            return true;
        });
    }
}

void Relays::announce(const job::Announcement& announcement) {
    if (!topics_.insert(announcement.topic).second) return;
    tell_user(announcement.text);
    statistics_.events.push_back({power::in_seconds(Agents::Clock::now() - start_), announcement.text});
}

}  // namespace yuba::cli

#include "cli/discover.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "cli/agents.h"
#include "cli/files.h"
#include "cli/given_settings.h"
#include "cli/holds.h"
#include "cli/json.h"
#include "cli/output.h"
#include "discovery/discovery.h"
#include "host/name.h"
#include "topology/fabric_file.h"

namespace yuba::cli {
namespace {

using discovery::Findings;
using discovery::Lines;
using topology::Fabric;
using topology::Port;

// Once most hosts have answered, the others have this long after the latest.
constexpr std::chrono::seconds grace_for_stragglers(3);

// Each host once, and ours under a name that means the same everywhere.
std::vector<JobHost> distinct(std::vector<JobHost> hosts) {
    hosts = with_this_host_once(std::move(hosts));
    for (JobHost& host : hosts) {
        if (host.name == "localhost" || host.name.starts_with("127.")) host.name = host::name();
    }
    return hosts;
}

void await_first_answers(Agents& agents, std::chrono::seconds patience) {
    const auto awaited = [&] { return static_cast<size_t>(std::ranges::count_if(agents, &Agent::is_awaited)); };
    if (!agents.wait_until([&] { return 2 * awaited() < agents.size(); }, patience)) return;
    for (size_t left = awaited(); left > 0; left = awaited()) {
        if (!agents.wait_until([&] { return awaited() < left; }, grace_for_stragglers)) return;
    }
}

Findings survey(const std::vector<JobHost>& hosts, std::span<const std::string> mpirun_arguments, Holds* holds) {
    const SettingSource settings = given_settings(mpirun_arguments);
    const std::chrono::seconds patience = std::max(load_settings(settings).peer_timeout / 2, 2 * grace_for_stragglers);
    std::vector<std::string> names;
    topology::FabricBuilder check_of_names;
    for (const JobHost& host : hosts) check_of_names.add_host(names.emplace_back(host.name));

    if (holds != nullptr) holds->take(hosts, power::RollCall::IfAsleep::wake);
    Agents agents(hosts, {"discover", "--agent"}, mpirun_arguments, settings);
    std::vector<std::string> silences;
    bool is_first = true;
    Findings findings = discovery::discover(names, [&](const Lines& questions) {
        for (const auto& [host, question] : questions) agents[host].send(question);
        const auto is_awaited = [&](const auto& question) { return agents[question.first].is_awaited(); };
        if (std::exchange(is_first, false)) {
            await_first_answers(agents, patience);
        } else {
            agents.wait_until([&] { return std::ranges::none_of(questions, is_awaited); }, patience);
        }
        Lines answers;
        for (const auto& [host, question] : questions) {
            if (auto answer = agents[host].take_line()) {
                answers[host] = std::move(*answer);
                continue;
            }
            silences.push_back(fmt::format("{} is recorded as failed: {}", names[host], agents[host].why_silent()));
            agents[host].kill();
        }
        if (silences.size() == hosts.size()) throw Error("no host answers; {}: {}", names[0], agents[0].why_silent());
        return answers;
    });
    agents.hang_up();
    findings.problems.insert(findings.problems.begin(), silences.begin(), silences.end());
    return findings;
}

std::string at_speeds(std::set<topology::BitsPerSecond> speeds) {
    speeds.erase(0);
    if (speeds.empty()) return "";
    const std::string fastest = topology::speed_text(*speeds.rbegin());
    return " at " + (speeds.size() == 1 ? fastest : topology::speed_text(*speeds.begin()) + " to " + fastest);
}

std::string summary(const Fabric& fabric) {
    size_t hosts = 0;
    size_t cable_ends = 0;
    std::set<topology::BitsPerSecond> speeds;
    for (topology::NodeId node = 0; node < fabric.size(); ++node) {
        hosts += fabric.has_host(node) ? 1 : 0;
        for (Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            if (!fabric.link(port).is_cable() || !fabric.works(port, {})) continue;
            ++cable_ends;
            speeds.insert(fabric.speed(port));
        }
    }
    std::string text = fmt::format("hosts: {}\n", hosts);
    if (const auto& shape = fabric.shape()) {
        const std::string wrap = shape->wrap_text();
        text += fmt::format("shape: {}{}\n", shape->text(), wrap == "none" ? "" : ", wrapping " + wrap);
    }
    text += fmt::format("cables: {}{}\n", cable_ends / 2, at_speeds(speeds));
    for (topology::SwitchId id = 0; id < fabric.switch_count(); ++id) {
        const std::vector<Port> ports = fabric.switch_ports(id);
        speeds.clear();
        for (const Port port : ports) speeds.insert(fabric.speed(port));
        text += fmt::format("{}: {} ports{}\n", fabric.switch_name(id), ports.size(), at_speeds(speeds));
    }
    return text;
}

Json port_entry(const Fabric& fabric, Port port) {
    const topology::Interface& interface = fabric.interface(port);
    return {{"host", fabric.host_name(port.node)},
            {"interface", interface.name},
            {"address", interface.address},
            {"mac", interface.mac},
            {"speed", interface.speed},
            {"failed", fabric.known_faults().has(port)}};
}

std::string as_json(const Findings& findings) {
    const Fabric& fabric = findings.fabric;
    const std::optional<topology::Shape>& shape = fabric.shape();
    Json report = {{"shape", shape ? Json(shape->text()) : Json()},
                   {"wrap", shape ? Json(shape->wrap_text()) : Json()},
                   {"hosts", Json::array()},
                   {"cables", Json::array()},
                   {"switches", Json::array()},
                   {"problems", findings.problems}};
    for (topology::NodeId node = 0; node < fabric.size(); ++node) {
        if (!fabric.has_host(node)) continue;
        Json host = {{"name", fabric.host_name(node)}, {"failed", fabric.known_faults().has(node)}};
        if (shape) host["at"] = node_json(fabric, node);
        report["hosts"].push_back(host);
        for (Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            const topology::Link link = fabric.link(port);
            if (!link.is_cable() || link.peer < port) continue;
            report["cables"].push_back(Json::array({port_entry(fabric, port), port_entry(fabric, link.peer)}));
        }
    }
    for (topology::SwitchId id = 0; id < fabric.switch_count(); ++id) {
        Json ports = Json::array();
        for (const Port port : fabric.switch_ports(id)) ports.push_back(port_entry(fabric, port));
        report["switches"].push_back({{"name", fabric.switch_name(id)}, {"ports", ports}});
    }
    return indented(report);
}

}  // namespace

void discover_and_write(const DiscoverOptions& options) {
    if (!options.output_file.empty()) check_output_file(options.output_file);
    const std::unique_ptr<Holds> holds = Holds::if_needed(options.power_file, std::nullopt);
    const Findings findings =
        survey(distinct(job_hosts(options.mpirun_arguments)), options.mpirun_arguments, holds.get());
    const std::string file = topology::print_fabric(findings.fabric);
    if (!options.output_file.empty()) write_output_file(options.output_file, file);
    if (options.json) return print(as_json(findings));
    print(options.output_file.empty() ? file : summary(findings.fabric));
    std::ranges::for_each(findings.problems, complain);
}

Fabric discover_for_job(std::span<const std::string> mpirun_arguments, Holds* holds) {
    std::vector<JobHost> hosts = slurm_allocation();
    if (hosts.empty()) hosts = job_hosts(mpirun_arguments);
    Findings findings = survey(distinct(hosts), mpirun_arguments, holds);
    std::ranges::for_each(findings.problems, complain);
    return std::move(findings.fabric);
}

void serve_discovery() {
    Launcher launcher;
    discovery::assist(
        launcher.settings(), [&] { return launcher.hear(); }, Launcher::say);
}

}  // namespace yuba::cli

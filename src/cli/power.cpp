#include "cli/power.h"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "cli/child.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/power_setup.h"
#include "host/name.h"
#include "power/agent.h"
#include "topology/text.h"

namespace yuba::cli {
namespace {

using power::Request;
using power::RollCall;
using power::State;
using power::Target;

// A misspelt name would let the head node sleep.
bool is_head(const power::Config& config) {
    bool is_among_them = false;
    for (const std::string& head : config.heads) {
        const std::vector<host::IpAddress> addresses = host::look_up(head);
        if (is_this_host(head) || std::ranges::any_of(addresses, host::is_own_address)) {
            is_among_them = true;
        } else if (addresses.empty()) {
            throw Error("the head node {} is not a known host", head);
        }
    }
    return is_among_them;
}

PowerDirectory directory_for(const PowerOptions& options, const power::Config& config) {
    return {config, options.fabric_file.empty() ? std::nullopt : std::optional(read_fabric_file(options.fabric_file))};
}

// Each once, in the order given; all of the fabric if none is.
std::vector<Target> listed_targets(const PowerOptions& options, const PowerDirectory& directory) {
    constexpr size_t most = topology::max_listed_nodes;
    std::vector<std::string> names = options.host_lists.empty() ? directory.all_hosts() : std::vector<std::string>();
    std::set<std::string> seen;
    for (const std::string& list : options.host_lists) {
        for (const std::string& word : expand_slurm_hosts(list)) {
            const std::string_view name = topology::trimmed(word, " \t\r\n");
            if (!name.empty() && seen.insert(topology::lower_case(name)).second) names.emplace_back(name);
        }
    }
    if (names.empty()) throw Error("name some hosts, as in node[01-12]");
    if (names.size() > most) throw Error("there are more than {} hosts", most);
    std::vector<Target> targets(names.size());
    std::ranges::transform(names, targets.begin(), [&](const std::string& name) { return directory.target(name); });
    return targets;
}

std::vector<RollCall::Errand> ask_all(const power::Config& config, const std::vector<Target>& targets, Request request,
                                      RollCall::IfAsleep if_asleep) {
    raise_descriptor_limit();
    RollCall roll_call(config, power::read_key(config.key_file));
    for (const Target& target : targets) roll_call.add(target, request, if_asleep);
    finish_with_progress(roll_call);
    std::vector<RollCall::Errand> errands;
    for (size_t number = 0; number < roll_call.size(); ++number) errands.push_back(roll_call[number]);
    return errands;
}

template <typename Succeeded>
void check_all(const std::vector<RollCall::Errand>& errands, std::string_view action, Succeeded succeeded) {
    std::vector<std::string> failed;
    for (const RollCall::Errand& errand : errands) {
        if (std::invoke(succeeded, errand)) continue;
        const auto& [state, detail] = *errand.answer;
        complain(fmt::format("{}: {}{}{}", errand.target.name, name_of(state), detail.empty() ? "" : ": ", detail));
        failed.push_back(errand.target.name);
    }
    if (!failed.empty()) throw Error("cannot {} {}", action, some_of(failed));
}

void send_one_packet_each(const power::Config& config, const std::vector<Target>& targets) {
    const power::PacketSender sender(config.wake_address);
    power::WakeSchedule schedule(config.wake_rate, config.wake_timeout);
    for (size_t host = 0; host < targets.size(); ++host) {
        schedule.add(host);
        std::this_thread::sleep_until(schedule.next_packet());
        schedule.remove(schedule.take_due(power::Clock::now()).value());
        sender.wake(targets[host].ports);
    }
}

}  // namespace

void run_power_agent(const PowerOptions& options) {
    power::Config config = read_power_file(options.power_file);
    const bool takes_calls = config.has_agents();
    config.dry_run = config.dry_run || options.dry_run;
    if (options.idle_time) config.idle_time = power::parse_idle_time(*options.idle_time);
    if (!config.has_agents()) {
        return complain(fmt::format("power saving is off; set enabled = true in {}, or try --dry-run",
                                    options.power_file.empty() ? power::default_config_file : options.power_file));
    }
    power::serve_as_agent(config, takes_calls ? std::optional(power::read_key(config.key_file)) : std::nullopt,
                          is_head(config));
}

void show_power_status(const PowerOptions& options) {
    const power::Config config = read_power_file(options.power_file);
    const std::vector<Target> targets = listed_targets(options, directory_for(options, config));
    size_t width = 0;
    for (const Target& target : targets) width = std::max(width, target.name.size());
    std::string text;
    Json hosts = Json::array();
    for (const RollCall::Errand& errand : ask_all(config, targets, Request::status, RollCall::IfAsleep::leave)) {
        const auto& [state, detail] = *errand.answer;
        const std::string row = fmt::format("{:<{}}  {:<10}  {}", errand.target.name, width, name_of(state), detail);
        text.append(topology::trimmed(row)).push_back('\n');
        hosts.push_back({{"name", errand.target.name}, {"state", name_of(state)}, {"detail", detail}});
    }
    print(options.json ? on_one_line({{"hosts", hosts}}) : text);
}

void wake_hosts(const PowerOptions& options) {
    power::Config config = read_power_file(options.power_file);
    if (options.rate) config.wake_rate = power::checked_wake_rate(*options.rate);
    const PowerDirectory directory = directory_for(options, config);
    if (directory.is_empty())
        throw Error("give a --fabric file with the hosts' MAC addresses; yuba discover writes one");
    std::vector<Target> targets = listed_targets(options, directory);
    std::vector<std::string> unknown;
    std::erase_if(targets, [&](const Target& target) {
        if (target.ports.empty()) unknown.push_back(target.name);
        return target.ports.empty();
    });
    send_one_packet_each(config, targets);
    if (!unknown.empty()) complain(fmt::format("the fabric file has no MAC address for {}", some_of(unknown)));
    if (options.waits || options.rejoins) {
        const Request request = options.rejoins ? Request::rejoin : Request::status;
        check_all(ask_all(config, targets, request, RollCall::IfAsleep::wake), "wake", [&](const auto& errand) {
            return errand.is_up() && !(options.rejoins && errand.answer->state == State::no_agent);
        });
    }
    if (!unknown.empty()) throw Error("cannot wake {}", some_of(unknown));
}

void suspend_hosts(const PowerOptions& options) {
    const power::Config config = read_power_file(options.power_file);
    const std::vector<Target> targets = listed_targets(options, directory_for(options, config));
    check_all(ask_all(config, targets, Request::suspend, RollCall::IfAsleep::leave), "suspend", [](const auto& errand) {
        return errand.answer->state == State::suspending || errand.answer->state == State::asleep;
    });
}

}  // namespace yuba::cli

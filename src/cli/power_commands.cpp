// The options of `yuba power`.
#include <CLI/CLI.hpp>
#include <memory>

#include "cli/command.h"
#include "cli/power.h"
#include "power/config.h"

namespace yuba::cli {
namespace {

void add_power(CLI::App& app) {
    CLI::App* power = app.add_subcommand("power", "Suspend idle hosts, and wake them")->require_subcommand(1);
    const auto options = std::make_shared<PowerOptions>();
    const auto add = [&](const char* name, const char* purpose, void (*action)(const PowerOptions&)) {
        CLI::App* command = power->add_subcommand(name, purpose)->callback([options, action] { action(*options); });
        command->add_option("--power-file", options->power_file, "The cluster's power settings")
            ->type_name("FILE")
            ->default_str(power::default_config_file);
        return command;
    };
    const auto take_hosts = [&](CLI::App* command) {
        command->add_option("--fabric", options->fabric_file, "A fabric file, beside that of the power file")
            ->type_name("FILE");
        return command->add_option("hosts", options->host_lists, "Names, or lists such as node[01-12],io1")
            ->type_name("HOST");
    };

    CLI::App* agent =
        add("agent", "Suspend this host when it is idle, if the power file enables that", run_power_agent);
    agent->add_flag("--dry-run", options->dry_run, "Only say when it would, enabled or not");
    agent->add_option("--idle-time", options->idle_time, "Such as 90s, 15min or never")->type_name("TIME");

    CLI::App* status = add("status", "Show which hosts sleep, and what keeps the others awake", show_power_status);
    take_hosts(status);
    status->add_flag("--json", options->json, "Print JSON");

    CLI::App* wake = add("wake", "Send each host a Wake-on-LAN packet", wake_hosts);
    take_hosts(wake)->required();
    wake->add_option("--rate", options->rate, "Hosts a second")->type_name("N");
    wake->add_flag("--wait", options->waits, "Repeat it until the host is up");
    wake->add_flag("--rejoin", options->rejoins, "Wait, and then have the host run its rejoin_command");

    take_hosts(add("suspend", "Suspend these hosts now, if they are idle", suspend_hosts))->required();
}

const Registration power_commands(add_power);

}  // namespace
}  // namespace yuba::cli

// The command line, from which `--help` and yuba(1) are made too. It is one file, since each that defines options
// compiles most of CLI11 again.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <span>

#include "base/error.h"
#include "cli/discover.h"
#include "cli/info.h"
#include "cli/manual.h"
#include "cli/map.h"
#include "cli/mpirun_options.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "cli/power.h"
#include "cli/relay_agent.h"
#include "cli/report.h"
#include "cli/run.h"
#include "power/config.h"
#include "schedule/prediction.h"

namespace yuba::cli {
namespace {

using Argv = std::span<char*>;

struct Options {
    RunOptions run;
    bool info_as_json = false;
    DiscoverOptions discover;
    ReportOptions report;
    RouteOptions route;
    CheckOptions check;
    PredictOptions predict;
    MapOptions map;
    PowerOptions power;
};

void exit_with(int status) {
    if (status != EXIT_SUCCESS) throw CLI::RuntimeError(status);
}

void add_fabric_options(CLI::App& command, FabricOptions& options) {
    CLI::Option* shape_option = command.add_option(
        "--shape", options.shape,
        "Such as 4x3x2x2x3x2 (Tofu), 4x4, mesh:4x4, ring:5, line:5, ts1:4x4x4, switch:8 or chassis:3");
    command.add_option("--wrap", options.wrap, "The axes that wrap around, such as xz, or none")->needs(shape_option);
    command.add_option("--fabric", options.file, "A fabric file")->excludes(shape_option);
    command.add_option("--fault", options.failed_nodes, "A failed node, by host name or coordinates; repeatable")
        ->type_name("NODE")
        ->allow_extra_args(false);
    command
        .add_option("--fault-link", options.failed_links,
                    "A failed link, also NODE:SWITCH or NODE:INTERFACE; repeatable")
        ->type_name("NODE:NODE")
        ->allow_extra_args(false);
    command.add_flag("--json", options.json, "Print JSON");
}

void add_job_shape_options(CLI::App& command, JobShapeOptions& options) {
    command
        .add_option("--job-shape", options.shape,
                    "Put the ranks on a virtual torus of nodes, such as 4x3x2 or 8x6:mesh")
        ->type_name("XxYxZ");
    command.add_flag("--rank-map-bychip{XYZ}", options.by_chip,
                     "Fill each node first; the first axis named runs fastest");
    command.add_flag("--rank-map-bynode{XYZ}", options.by_node, "Give one rank to each node in turn")
        ->excludes("--rank-map-bychip");
    command.add_option("--vcoordfile", options.vcoord_file, "Take each rank's node from a line (x,y,z) of this file")
        ->type_name("FILE")
        ->excludes("--rank-map-bychip", "--rank-map-bynode");
}

void add_power_file_option(CLI::App& command, std::string& file, const char* purpose) {
    command.add_option("--power-file", file, purpose)->type_name("FILE")->default_str(power::default_config_file);
}

// The options that `yuba run` and `yuba env` share.
CLI::App* add_job_command(CLI::App& app, const std::string& name, const std::string& purpose, RunOptions& options) {
    CLI::App* command = app.add_subcommand(name, purpose);
    command
        ->add_option_function<std::string>(
            "--via", [&](const std::string& via) { options.via = via == "pml" ? Via::pml : Via::provider; },
            "Send messages through Yuba's pml, or through its libfabric provider")
        ->check(CLI::IsMember({"pml", "provider"}))
        ->default_str("pml");
    command->add_option("--fabric", options.fabric_file, "Route over the cables and switches of this fabric file")
        ->type_name("FILE");
    return command;
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
    CLI::App* run = add_job_command(app, "run", "Run mpirun with Yuba selected on every host", options);
    run->add_flag("--discover", options.discover, "Find the cables and switches first, and route over them")
        ->excludes("--fabric");
    run->add_option("--stats", options.statistics_file, "Write the job's statistics to this file, for yuba report")
        ->type_name("FILE");
    add_power_file_option(*run, options.power_file, "Wake and hold the hosts as this file says");
    add_job_shape_options(*run, options.job_shape);
    run->footer("All that follows these options goes to mpirun, as in: yuba run -n 4 ./program");
    run->callback([&] { exit_with(run_job(options)); });
    return run;
}

void add_env(CLI::App& app, RunOptions& options) {
    add_job_command(app, "env", "Print shell commands that select Yuba for mpirun and srun", options)
        ->footer("Use it as: eval \"$(yuba env)\"")
        ->callback([&] { exit_with(print_environment(options)); });
}

void add_info(CLI::App& app, bool& json) {
    CLI::App* command = app.add_subcommand("info", "Show the version, the settings, and what would stop Yuba here");
    command->add_flag("--json", json, "Print JSON");
    command->callback([&] {
        const Info found = gather_info();
        print(json ? as_json(found) : as_text(found));
        exit_with(found.problems.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
    });
}

void add_discover(CLI::App& app, DiscoverOptions& options) {
    CLI::App* command = app.add_subcommand("discover", "Find the cables, switches, speeds and shape of a cluster");
    command->footer(
        "Without --host or --hostfile, it takes the hosts of the Slurm allocation or the default hostfile.");
    const auto pass_on = [&](const char* name) {
        return [&options, name](const std::vector<std::string>& values) {
            for (const std::string& value : values)
                options.mpirun_arguments.insert(options.mpirun_arguments.end(), {name, value});
        };
    };
    command->add_option_function<std::vector<std::string>>("-H,--host", pass_on("--host"), "The hosts, as in h0,h1,h2")
        ->type_name("LIST");
    command->add_option_function<std::vector<std::string>>("--hostfile", pass_on("--hostfile"), "An Open MPI hostfile")
        ->expected(1)
        ->type_name("FILE");
    command->add_option("-o,--output", options.output_file, "Write the fabric here, and print only a summary")
        ->type_name("FILE");
    add_power_file_option(*command, options.power_file, "Wake the hosts first, as this file says");
    command->add_flag("--json", options.json, "Print JSON");
    const CLI::Option* agent = command->add_flag("--agent")->group("");
    command->callback([&options, agent] { *agent ? serve_discovery() : discover_and_write(options); });
}

void add_relay(CLI::App& app) {
    app.add_subcommand("relay", "Forward a job's traffic through this host; yuba run starts it")
        ->callback(serve_as_relay);
}

void add_report(CLI::App& app, ReportOptions& options) {
    CLI::App* command = app.add_subcommand("report", "Show the statistics that yuba run --stats wrote");
    command->add_option("file", options.statistics_file, "The statistics")->required()->type_name("FILE");
    command->add_option("--svg", options.picture_file, "Also draw the traffic on the fabric, in this file")
        ->type_name("FILE");
    command->add_flag("--json", options.json, "Print JSON");
    command->callback([&] { report_statistics(options); });
}

template <typename Question>
CLI::App* add_planning_command(CLI::App& app, const char* name, const char* purpose, Question& options) {
    CLI::App* command = app.add_subcommand(name, purpose);
    add_fabric_options(*command, options);
    return command->callback([&] {
        const Answer result = answer(options);
        print(result.text);
        if (!result.problem.empty()) throw Error("{}", result.problem);
    });
}

void add_route(CLI::App& app, RouteOptions& options) {
    CLI::App* command = add_planning_command(app, "route", "Show the paths between two nodes", options);
    command->add_option("--from", options.from, "A host name or coordinates")->type_name("NODE")->required();
    command->add_option("--to", options.to, "A host name or coordinates")->type_name("NODE")->required();
    CLI::Option* all = command->add_flag("--all", options.all, "Show the route through each of Tofu's via points");
    command->add_flag("--disjoint", options.disjoint, "Show the link-disjoint paths that striping uses")->excludes(all);
}

void add_check(CLI::App& app, CheckOptions& options) {
    CLI::App* command =
        add_planning_command(app, "check", "Prove the routes free of deadlock, and find cut-off nodes", options);
    command->add_option("--virtual-channels", options.virtual_channels, "Fold the routes onto this many a link")
        ->check(CLI::Range(1, INT32_MAX).description(""));
}

void add_microseconds(CLI::App& command, const char* name, double& seconds, const char* description) {
    command
        .add_option_function<double>(
            name,
            [name, &seconds](double value) {
                if (!(value >= 0 && value <= 1e9)) throw Error("{}: it must be from 0 to 1e9 microseconds", name);
                seconds = value / 1e6;
            },
            description)
        ->default_str(fmt::format("{:g}", seconds * 1e6));
}

void add_predict(CLI::App& app, PredictOptions& options) {
    CLI::App* command =
        add_planning_command(app, "predict", "Estimate the hops, link loads and time of common patterns", options);
    const std::vector<std::string> patterns(schedule::pattern_names.begin(), schedule::pattern_names.end());
    command->add_option("--pattern", options.patterns, "By default all; repeatable")
        ->delimiter(',')
        ->transform(CLI::IsMember(patterns, CLI::ignore_case));
    CLI::Option* dimensions =
        command->add_option("--dims", options.dimensions, "Of the largest virtual torus")->check(CLI::Range(1, 3));
    command->add_option("--job-shape", options.job_shape, "A grid of ranks instead, such as 4x3 or 4x3:mesh")
        ->excludes(dimensions);
    command->add_option("--bytes", options.bytes, "The size of a message or vector, such as 8 or 64KiB")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->capture_default_str();

    topology::CostModel& model = options.model;
    command
        ->add_option_function<std::string>(
            "--speed", [&model](const std::string& text) { model.default_speed = topology::parse_speed(text); },
            "Of the links for which the fabric states none")
        ->default_str(topology::speed_text(model.default_speed));
    add_microseconds(*command, "--latency", model.message_seconds, "Microseconds for a message to a neighbour");
    add_microseconds(*command, "--relay-latency", model.relay_seconds, "Microseconds for each further hop");
}

void add_map(CLI::App& app, MapOptions& options) {
    CLI::App* command = app.add_subcommand("map", "Lay a virtual torus on a fabric, around its faults");
    add_fabric_options(*command, options.machine);
    add_job_shape_options(*command, options.job);
    command->add_option("--dims", options.dimensions, "Find the largest torus of 1, 2 or 3 dimensions")
        ->check(CLI::Range(size_t{1}, topology::max_job_axes).description(""))
        ->excludes("--job-shape", "--vcoordfile");
    command->add_option("--ranks-per-node", options.ranks_per_node, "For --rankfile and --slurm-hosts")
        ->check(CLI::Range(1, 4096).description(""))
        ->capture_default_str()
        ->excludes("--vcoordfile");
    const auto add_output = [&](const char* name, std::optional<std::string>& file, const char* purpose) {
        command->add_option(name, file, purpose)->type_name("FILE")->expected(0, 1)->default_str("-");
    };
    add_output("--svg", options.picture_file, "Draw a picture");
    add_output("--rankfile", options.rankfile, "Write a file for mpirun --rankfile");
    add_output("--slurm-hosts", options.slurm_file, "Write each rank's host, for SLURM_HOSTFILE");
    command->callback([&] { write_map(options); });
}

void add_power(CLI::App& app, PowerOptions& options) {
    CLI::App* power = app.add_subcommand("power", "Suspend idle hosts, and wake them")->require_subcommand(1);
    const auto add = [&](const char* name, const char* purpose, void (*action)(const PowerOptions&)) {
        CLI::App* command = power->add_subcommand(name, purpose)->callback([&options, action] { action(options); });
        add_power_file_option(*command, options.power_file, "The cluster's power settings");
        return command;
    };
    const auto take_hosts = [&](CLI::App* command) {
        command->add_option("--fabric", options.fabric_file, "A fabric file, beside that of the power file")
            ->type_name("FILE");
        return command->add_option("hosts", options.host_lists, "Names, or lists such as node[01-12],io1")
            ->type_name("HOST");
    };

    CLI::App* agent =
        add("agent", "Suspend this host when it is idle, if the power file enables that", run_power_agent);
    agent->add_flag("--dry-run", options.dry_run, "Only say when it would, enabled or not");
    agent->add_option("--idle-time", options.idle_time, "Such as 90s, 15min or never")->type_name("TIME");

    CLI::App* status = add("status", "Show which hosts sleep, and what keeps the others awake", show_power_status);
    take_hosts(status);
    status->add_flag("--json", options.json, "Print JSON");

    CLI::App* wake = add("wake", "Send each host a Wake-on-LAN packet", wake_hosts);
    take_hosts(wake)->required();
    wake->add_option("--rate", options.rate, "Hosts a second")->type_name("N");
    wake->add_flag("--wait", options.waits, "Repeat it until the host is up");
    wake->add_flag("--rejoin", options.rejoins, "Wait, and then have the host run its rejoin_command");

    take_hosts(add("suspend", "Suspend these hosts now, if they are idle", suspend_hosts))->required();
}

void add_manual(CLI::App& app) {
    CLI::App* command = app.add_subcommand("manual", "Fill in the template of a manual page")->group("");
    const CLI::Option* file = command->add_option("template")->required();
    command->callback([&app, file] { print(fill_in_manual(file->as<std::string>(), app)); });
}

// The words of `yuba run` end at the first that is not one of its options. CLI11 never sees the rest, so that it
// cannot take, split or reorder any of mpirun's.
size_t count_own_words(Argv words, const CLI::App& run) {
    if (words.size() < 2 || !run.check_name(words[1])) return words.size();
    size_t count = 2;
    while (count < words.size()) {
        const std::string word = words[count];
        const size_t equals = word.find('=');
        const CLI::Option* option = word.starts_with('-') ? run.get_option_no_throw(word.substr(0, equals)) : nullptr;
        if (option == nullptr) break;
        count += equals == std::string::npos && option->get_items_expected() > 0 ? 2 : 1;
    }
    return std::min(count, words.size());
}

// mpirun would only call them unknown.
void refuse_late_options(std::span<const std::string> mpirun_arguments, const CLI::App& run) {
    for (const MpirunOption& option : find_mpirun_options(mpirun_arguments)) {
        const CLI::Option* own = run.get_option_no_throw("--" + option.name);
        if (own != nullptr && own != run.get_help_ptr()) {
            throw Error("--{} must come before mpirun's options, such as {}", option.name, mpirun_arguments.front());
        }
    }
}

int run_command(Argv words) {
    CLI::App app("Runs unchanged MPI programs on Yuba.", "yuba");
    app.set_version_flag("--version", "yuba " PACKAGE_VERSION);
    app.require_subcommand(0, 1);

    Options options;
    const CLI::App* run = add_run(app, options.run);
    add_env(app, options.run);
    add_info(app, options.info_as_json);
    add_discover(app, options.discover);
    add_report(app, options.report);
    add_route(app, options.route);
    add_check(app, options.check);
    add_predict(app, options.predict);
    add_map(app, options.map);
    add_power(app, options.power);
    add_relay(app);
    add_manual(app);

    const size_t own_words = count_own_words(words, *run);
    options.run.mpirun_arguments.assign(words.subspan(own_words).begin(), words.end());
    refuse_late_options(options.run.mpirun_arguments, *run);
    try {
        app.parse(static_cast<int>(own_words), words.data());
    } catch (const CLI::ExtrasError& error) {
        if (!app.get_subcommands().empty()) return app.exit(error);
        complain(fmt::format(R"(expected a command, such as run, not "{}"; yuba --help lists them)", words[1]));
        return error.get_exit_code();
    } catch (const CLI::ParseError& error) {
        return app.exit(error);
    }
    if (!app.get_subcommands().empty()) return EXIT_SUCCESS;
    fmt::print(stderr, "{}", app.help());
    return EXIT_FAILURE;
}

}  // namespace
}  // namespace yuba::cli

int main(int argc, char** argv) try {
    return yuba::cli::run_command({argv, static_cast<size_t>(argc)});
} catch (const std::exception& error) {
    yuba::cli::complain(error.what());
    return EXIT_FAILURE;
}

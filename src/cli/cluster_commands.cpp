// The options of `yuba discover`, `yuba relay` and `yuba report`.
#include <CLI/CLI.hpp>
#include <memory>

#include "cli/command.h"
#include "cli/discover.h"
#include "cli/relay_agent.h"
#include "cli/report.h"
#include "power/config.h"

namespace yuba::cli {
namespace {

void add_discover(CLI::App& app) {
    CLI::App* command = app.add_subcommand("discover", "Find the cables, switches, speeds and shape of a cluster");
    command->footer(
        "Without --host or --hostfile, it takes the hosts of the Slurm allocation or the default hostfile.");
    const auto options = std::make_shared<DiscoverOptions>();
    const auto pass_on = [options](const char* name) {
        return [options, name](const std::vector<std::string>& values) {
            for (const std::string& value : values)
                options->mpirun_arguments.insert(options->mpirun_arguments.end(), {name, value});
        };
    };
    command->add_option_function<std::vector<std::string>>("-H,--host", pass_on("--host"), "The hosts, as in h0,h1,h2")
        ->type_name("LIST");
    command->add_option_function<std::vector<std::string>>("--hostfile", pass_on("--hostfile"), "An Open MPI hostfile")
        ->expected(1)
        ->type_name("FILE");
    command->add_option("-o,--output", options->output_file, "Write the fabric here, and print only a summary")
        ->type_name("FILE");
    command->add_option("--power-file", options->power_file, "Wake the hosts first, as this file says")
        ->type_name("FILE")
        ->default_str(power::default_config_file);
    command->add_flag("--json", options->json, "Print JSON");
    const CLI::Option* agent = command->add_flag("--agent")->group("");
    command->callback([options, agent] { *agent ? serve_discovery() : discover_and_write(*options); });
}

void add_relay(CLI::App& app) {
    app.add_subcommand("relay", "Forward a job's traffic through this host; yuba run starts it")
        ->callback(serve_as_relay);
}

void add_report(CLI::App& app) {
    CLI::App* command = app.add_subcommand("report", "Show the statistics that yuba run --stats wrote");
    const auto options = std::make_shared<ReportOptions>();
    command->add_option("file", options->statistics_file, "The statistics")->required()->type_name("FILE");
    command->add_option("--svg", options->picture_file, "Also draw the traffic on the fabric, in this file")
        ->type_name("FILE");
    command->add_flag("--json", options->json, "Print JSON");
    command->callback([options] { report_statistics(*options); });
}

const Registration cluster_commands([](CLI::App& app) {
    add_discover(app);
    add_relay(app);
    add_report(app);
});

}  // namespace
}  // namespace yuba::cli

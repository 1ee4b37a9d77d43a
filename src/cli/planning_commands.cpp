#include <CLI/App.hpp>

#include "base/error.h"
#include "cli/planning.h"
#include "schedule/prediction.h"

namespace yuba::cli {
namespace {

template <typename Options>
std::pair<CLI::App*, Options*> add_planning_command(CLI::App& app, const char* name, const char* description) {
    const auto options = std::make_shared<Options>();
    CLI::App* command = app.add_subcommand(name, description);
    options->add_to(*command);
    command->callback([options] {
        const Answer result = answer(*options);
        print(result.text);
        if (!result.problem.empty()) throw Error("{}", result.problem);
    });
    return {command, options.get()};
}

void add_route(CLI::App& app) {
    const auto [command, options] =
        add_planning_command<RouteOptions>(app, "route", "Show the paths between two nodes");
    command->add_option("--from", options->from, "A host name or coordinates")->type_name("NODE")->required();
    command->add_option("--to", options->to, "A host name or coordinates")->type_name("NODE")->required();
    CLI::Option* all = command->add_flag("--all", options->all, "Show the route through each of Tofu's via points");
    command->add_flag("--disjoint", options->disjoint, "Show the link-disjoint paths that striping uses")
        ->excludes(all);
}

void add_check(CLI::App& app) {
    const auto [command, options] =
        add_planning_command<CheckOptions>(app, "check", "Prove the routes free of deadlock, and find cut-off nodes");
    command->add_option("--virtual-channels", options->virtual_channels, "Fold the routes onto this many a link")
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

void add_predict(CLI::App& app) {
    const auto [command, options] = add_planning_command<PredictOptions>(
        app, "predict", "Estimate the hops, link loads and time of common patterns");
    const std::vector<std::string> patterns(schedule::pattern_names.begin(), schedule::pattern_names.end());
    command->add_option("--pattern", options->patterns, "By default all; repeatable")
        ->delimiter(',')
        ->transform(CLI::IsMember(patterns, CLI::ignore_case));
    CLI::Option* dimensions =
        command->add_option("--dims", options->dimensions, "Of the largest virtual torus")->check(CLI::Range(1, 3));
    command->add_option("--job-shape", options->job_shape, "A grid of ranks instead, such as 4x3 or 4x3:mesh")
        ->excludes(dimensions);
    command->add_option("--bytes", options->bytes, "The size of a message or vector, such as 8 or 64KiB")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->capture_default_str();

    topology::CostModel& model = options->model;
    command
        ->add_option_function<std::string>(
            "--speed", [&model](const std::string& text) { model.default_speed = topology::parse_speed(text); },
            "Of the links for which the fabric states none")
        ->default_str(topology::speed_text(model.default_speed));
    add_microseconds(*command, "--latency", model.message_seconds, "Microseconds for a message to a neighbour");
    add_microseconds(*command, "--relay-latency", model.relay_seconds, "Microseconds for each further hop");
}

const Registration planning_commands([](CLI::App& app) {
    add_route(app);
    add_check(app);
    add_predict(app);
});

}  // namespace
}  // namespace yuba::cli

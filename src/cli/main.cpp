#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <span>

#include "cli/command.h"
#include "cli/info.h"
#include "cli/run.h"
#include "power/config.h"

namespace yuba::cli {
namespace {

using Argv = std::span<char*>;

void exit_with(int status) {
    if (status != EXIT_SUCCESS) throw CLI::RuntimeError(status);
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
    run->add_option("--power-file", options.power_file, "Wake and hold the hosts as this file says")
        ->type_name("FILE")
        ->default_str(power::default_config_file);
    options.job_shape.add_to(*run);
    run->footer("All that follows these options goes to mpirun, as in: yuba run -n 4 ./program");
    run->callback([&] { exit_with(run_job(options)); });
    return run;
}

void add_env(CLI::App& app, RunOptions& options) {
    add_job_command(app, "env", "Print shell commands that select Yuba for mpirun and srun", options)
        ->footer("Use it as: eval \"$(yuba env)\"")
        ->callback([&] { exit_with(print_environment(options)); });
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

int run_command(Argv words) {
    CLI::App app("Runs unchanged MPI programs on Yuba.", "yuba");
    app.set_version_flag("--version", "yuba " PACKAGE_VERSION);
    app.require_subcommand(0, 1);

    RunOptions options;
    const CLI::App* run = add_run(app, options);
    add_env(app, options);

    bool json = false;
    CLI::App* info = app.add_subcommand("info", "Show the version, the settings, and what would stop Yuba here");
    info->add_flag("--json", json, "Print JSON");
    info->callback([&] {
        const Info found = gather_info();
        print(json ? as_json(found) : as_text(found));
        if (!found.problems.empty()) throw CLI::RuntimeError(EXIT_FAILURE);
    });

    Registration::add_all(app);

    const size_t own_words = count_own_words(words, *run);
    options.mpirun_arguments.assign(words.subspan(own_words).begin(), words.end());
    try {
        app.parse(static_cast<int>(own_words), words.data());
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

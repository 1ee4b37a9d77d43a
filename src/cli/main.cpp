#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <span>

#include "base/error.h"
#include "cli/command.h"
#include "cli/info.h"
#include "cli/launch.h"
#include "cli/selection.h"

namespace yuba::cli {
namespace {

using Words = std::span<char*>;

Selection select_or_stop(const std::string& via, std::span<const std::string> mpirun_arguments = {}) {
    Selection selection = select_yuba(via == "pml" ? Via::pml : Via::provider, mpirun_arguments);
    std::ranges::for_each(selection.problems, complain);
    if (!selection.problems.empty()) throw CLI::RuntimeError(EXIT_FAILURE);
    return selection;
}

// The words of `yuba run` end at the first that is not one of its options. CLI11 never sees the rest, so that it
// cannot take, split or reorder any of mpirun's.
size_t count_own_words(Words words, const CLI::App& run) {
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

int run_command(Words words) {
    CLI::App app("Runs unchanged MPI programs on Yuba.", "yuba");
    app.set_version_flag("--version", "yuba " PACKAGE_VERSION);
    app.require_subcommand(0, 1);

    std::string via = "pml";
    const auto add_via = [&](CLI::App* command) {
        command->add_option("--via", via, "Send messages through Yuba's pml, or through its libfabric provider")
            ->check(CLI::IsMember({"pml", "provider"}))
            ->capture_default_str();
        return command;
    };

    std::vector<std::string> mpirun_arguments;
    CLI::App* run = add_via(app.add_subcommand("run", "Run mpirun with Yuba selected on every host"));
    run->footer("All that follows these options goes to mpirun, as in: yuba run -n 4 ./program");
    run->callback([&] {
        if (mpirun_arguments.empty()) throw Error("run needs a program, as in: yuba run -n 4 ./program");
        become_mpirun(select_or_stop(via, mpirun_arguments));
    });

    CLI::App* env = add_via(app.add_subcommand("env", "Print shell commands that select Yuba for mpirun and srun"));
    env->footer("Use it as: eval \"$(yuba env)\"");
    env->callback([&] { print(shell_exports(select_or_stop(via))); });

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
    mpirun_arguments.assign(words.subspan(own_words).begin(), words.end());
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

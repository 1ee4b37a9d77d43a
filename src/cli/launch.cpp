#include "cli/launch.h"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "base/error.h"
#include "cli/assignments.h"
#include "cli/child.h"

namespace yuba::cli {
namespace {

// Called by its full path, mpirun puts its own folders ahead of the user's in the ranks' PATH and LD_LIBRARY_PATH.
// That is wanted only where it is not on the PATH already.
std::string name_for_mpirun() {
    const std::filesystem::path mpirun = MPIRUN;
    const auto folders = split_list(variable_or("PATH", ""), ":");
    return std::ranges::count(folders, mpirun.parent_path().string()) != 0 ? "mpirun" : MPIRUN;
}

}  // namespace

void become_mpirun(const Selection& selection) {
    for (const auto& [variable, value] : selection.variables) {
        checked(setenv(variable.c_str(), value.c_str(), 1), "extend the environment");
    }
    std::vector<std::string> command = selection.arguments;
    command.insert(command.begin(), name_for_mpirun());
    restore_descriptor_limit();
    execv(MPIRUN, c_strings(command).data());
    throw Error("cannot run {}: {}", MPIRUN, describe_errno(errno));
}

std::string shell_exports(const Selection& selection) {
    std::string commands;
    for (const auto& [variable, value] : selection.variables) {
        commands += fmt::format("export {}={}\n", variable, shell_quoted(value));
    }
    return commands;
}

std::string shell_quoted(const std::string& word) {
    return '\'' + boost::replace_all_copy(word, "'", R"('\'')") + '\'';
}

}  // namespace yuba::cli

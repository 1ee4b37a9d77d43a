#include "cli/remote_shell.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "cli/assignments.h"
#include "cli/installation.h"
#include "cli/launch.h"

namespace yuba::cli {
namespace {

using Words = std::vector<std::string>;

bool can_run(const std::string& program) {
    if (program.find('/') != std::string::npos) return access(program.c_str(), X_OK) == 0;
    return std::ranges::any_of(split_list(variable_or("PATH", ""), ":"),
                               [&](const std::string& folder) { return can_run(folder + '/' + program); });
}

// The first that is installed of a list such as "ssh -q : rsh".
Words choose_agent(const std::string& agents) {
    for (const std::string& agent : split_list(agents, ":")) {
        Words words = split_list(agent, " \t");
        if (words.empty() || !can_run(words[0])) continue;
        if (std::filesystem::path(words[0]).filename() == "ssh") words.emplace_back("-x");
        return words;
    }
    throw Error("cannot reach other hosts: none of \"{}\" is installed (see Open MPI's plm_rsh_agent)", agents);
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

RemoteShell::RemoteShell(std::span<const std::string> mpirun_arguments)
    : uses_srun_(!slurm_allocation().empty()),
      agents_(mca_value(mpirun_arguments, {"plm_rsh_agent", "orte_rsh_agent", "plm_ssh_agent"})),
      agent_arguments_(mca_value(mpirun_arguments, {"plm_rsh_args", "plm_ssh_args"})) {
    const std::string launcher = mca_value(mpirun_arguments, {"plm"});
    if (launcher == "rsh" || launcher == "ssh" || launcher == "^slurm") uses_srun_ = false;
    if (agents_.empty()) agents_ = "ssh : rsh";
}

Words RemoteShell::command_for(const JobHost& host, const Words& arguments) const {
    Words program = {own_path()};
    append(program, arguments);
    if (is_this_host(host.name)) return program;
    if (host.name.starts_with('-')) throw Error("\"{}\" is not the name of a host", host.name);

    if (uses_srun_) {
        // The step takes nothing that the ranks need, and a job's own options for its tasks do not apply to it.
        Words command = {"srun",      "--nodes=1", "--ntasks=1",  "--ntasks-per-node=1", "--nodelist=" + host.name,
                         "--overlap", "--mem=0",   "--gres=none", "--cpu-bind=none",     "--mpi=none",
                         "--quiet"};
        append(command, program);
        return command;
    }
    Words command = choose_agent(agents_);
    append(command, split_list(agent_arguments_, " \t"));
    if (!host.ssh_port.empty()) append(command, {"-p", host.ssh_port});
    append(command, {host.user.empty() ? host.name : host.user + '@' + host.name, "exec"});
    std::ranges::transform(program, std::back_inserter(command), shell_quoted);
    return command;
}

}  // namespace yuba::cli

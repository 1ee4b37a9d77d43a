#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yuba::cli {

// A host on which mpirun may start ranks.
struct JobHost {
    std::string name;               // as the user wrote it
    std::optional<unsigned> slots;  // empty where mpirun would count the host's cores
    std::string user{};             // to log in as, if a hostfile names one
    std::string ssh_port{};         // likewise

    bool operator==(const JobHost&) const = default;
};

// The hosts that mpirun would use, each once, in its order: those of a rankfile; else those of --host and of hostfiles,
// for all programs of the job; else Slurm's allocation; else the default hostfile's; else this host.
// Throws an Error that names the place if a list or a file is malformed.
std::vector<JobHost> job_hosts(std::span<const std::string> mpirun_arguments);

// The same, but empty unless the arguments or the environment name hosts outright, by one of the first three ways.
std::vector<JobHost> named_hosts(std::span<const std::string> mpirun_arguments);

// Empty outside an allocation.
std::vector<JobHost> slurm_allocation();

// "n[01-03,7],m" becomes n01, n02, n03, n7 and m.
std::vector<std::string> expand_slurm_hosts(std::string_view list);

// Whether this is the name of the host that we run on, or one of its addresses.
bool is_this_host(const std::string& name);
// Keeps only the first of this host's names.
std::vector<JobHost> with_this_host_once(std::vector<JobHost> hosts);

}  // namespace yuba::cli

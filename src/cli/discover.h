#pragma once

#include <span>
#include <string>
#include <vector>

#include "topology/fabric.h"

namespace yuba::cli {

class Holds;

struct DiscoverOptions {
    std::vector<std::string> mpirun_arguments;  // those that name the hosts
    std::string output_file;
    std::string power_file;
    bool json = false;
};

// `yuba discover`.
void discover_and_write(const DiscoverOptions& options);

// For `yuba run --discover`: the fabric of the job's hosts, or of the whole Slurm allocation. It prints the problems.
topology::Fabric discover_for_job(std::span<const std::string> mpirun_arguments, Holds* holds);

// `yuba discover --agent`.
void serve_discovery();

}  // namespace yuba::cli

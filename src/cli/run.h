#pragma once

#include <string>
#include <vector>

#include "cli/installation.h"
#include "cli/job_shape.h"

namespace yuba::cli {

// What `yuba run` and `yuba env` were told.
struct RunOptions {
    Via via = Via::pml;
    std::string fabric_file;
    bool discover = false;
    std::string statistics_file;
    std::string power_file;
    JobShapeOptions job_shape;
    std::vector<std::string> mpirun_arguments;
};

// These return the exit status. A job that needs no relay and no hold replaces this process.
int run_job(RunOptions options);
int print_environment(const RunOptions& options);

}  // namespace yuba::cli

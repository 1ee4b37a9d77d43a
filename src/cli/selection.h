#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/installation.h"

namespace yuba::cli {

using Variables = std::map<std::string, std::string>;

// What makes mpirun select Yuba on every host.
struct Selection {
    Variables variables;                 // to add to the environment
    std::vector<std::string> arguments;  // the user's, with any that sets one of those variables in step
    std::vector<std::string> problems;   // if there are any, the job must not start
};

// `job` holds the variables that describe the job to its ranks, if it has any.
Selection select_yuba(Via via, std::span<const std::string> mpirun_arguments = {}, const Variables& job = {});

}  // namespace yuba::cli

#pragma once

#include <span>
#include <string>

#include "base/settings.h"
#include "cli/installation.h"

namespace yuba::cli {

// The settings as the ranks of a job would find them on this host, in their environment and Open MPI's files. A relay
// needs the very same: its callers work out its port from them.
SettingSource given_settings(std::span<const std::string> mpirun_arguments = {}, Via via = Via::pml);

}  // namespace yuba::cli

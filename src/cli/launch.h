#pragma once

#include <string>

#include "cli/selection.h"

namespace yuba::cli {

// Replaces this process, so that signals and the exit status need no passing on.
[[noreturn]] void become_mpirun(const Selection& selection);

// Commands for a POSIX shell that export the selection.
std::string shell_exports(const Selection& selection);

std::string shell_quoted(const std::string& word);

}  // namespace yuba::cli

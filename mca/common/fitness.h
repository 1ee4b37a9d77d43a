#pragma once

#include <optional>
#include <string>

namespace yuba::mca {

// How the running Open MPI differs from the one whose headers were compiled in, as in "was built for ...".
std::optional<std::string> find_misfit();

}  // namespace yuba::mca

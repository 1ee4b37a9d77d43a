#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/open_mpi.h"

// The notes that processes leave for each other with the launcher, which Open MPI calls the modex.
namespace yuba::mca {

// Only while a component is being opened, or a pml initialized: MPI_Init hands the notes round just after that.
void publish(std::string_view name, std::string_view bytes);

std::optional<std::string> look_up(ompi_proc_t& process, std::string_view name);

}  // namespace yuba::mca

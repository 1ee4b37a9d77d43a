#pragma once

#include <string>

#include "base/log.h"
#include "base/settings.h"
#include "common/open_mpi.h"

// What every component of Yuba's needs.
namespace yuba::mca {

// `framework` is the part that Open MPI's MCA_<FRAMEWORK>_BASE_VERSION macro fills in.
mca_base_component_t describe_component(mca_base_component_t framework, int (*declare)(), int (*close)() = nullptr);

// Makes each setting an MCA parameter, yuba_<name>.
void declare_settings();
// From the environment, or else from Open MPI's parameter files.
Settings read_settings();

// Such as "rank 3 on node12".
std::string name_of(ompi_proc_t& process);

// For a callback that can report an error to its caller.
template <typename Body>
int entry_point(Body&& body) noexcept {
    return guarded<int>(MPI_ERR_OTHER, std::forward<Body>(body));
}

// For one that cannot, or that would leave a transfer behind: going on could only hang.
template <typename Body>
void or_abort(Body&& body) noexcept {
    if (!guarded(false, [&] { return body(), true; })) ompi_mpi_abort(&ompi_mpi_comm_world.comm, MPI_ERR_OTHER);
}

}  // namespace yuba::mca

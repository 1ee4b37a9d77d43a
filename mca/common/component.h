#pragma once

#include <string>

#include "base/log.h"
#include "base/settings.h"
#include "common/open_mpi.h"

// What every component of Yuba's needs.
namespace yuba::mca {

// `framework` is the part that Open MPI's MCA_<FRAMEWORK>_BASE_VERSION macro fills in. In an Open MPI that it was not
// built for, the component ends the process with a message if it is asked for, and otherwise stays out.
// `open` runs before MPI_Init hands round the modex, and only if the component is asked for. It may throw an Error.
mca_base_component_t describe_component(mca_base_component_t framework, int (*declare)(), int (*close)() = nullptr,
                                        void (*open)() = nullptr);

// Whether the job wants Yuba's component of a framework such as "coll", loaded or not.
bool is_asked_for(const std::string& framework);

// Makes the MCA parameter <framework>_yuba_priority.
void declare_priority(const mca_base_component_t& component, const char* help, int& priority);
// Makes each setting an MCA parameter, yuba_<name>.
void declare_settings();
// From the environment, or else from Open MPI's parameter files.
std::optional<SettingValue> setting_from_anywhere(const Setting& setting);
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

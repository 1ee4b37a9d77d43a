#include "common/component.h"

#include "osc/endpoint.h"
#include "osc/module.h"

extern "C" ompi_osc_base_component_t mca_osc_yuba_component;

namespace yuba::mca::osc {
namespace {

int priority = 0;

int declare_parameters() noexcept {
    declare_priority(mca_osc_yuba_component.osc_version, "200 has Yuba serve MPI's windows; with 0 it stands aside",
                     priority);
    return entry_point([] { return declare_settings(), MPI_SUCCESS; });
}

int initialize(bool /*progress_threads*/, bool /*concurrent_callers*/) noexcept {
    return priority > 0 ? OMPI_SUCCESS : OMPI_ERR_NOT_AVAILABLE;
}

// Containers that share no memory through Yuba may still do so through Open MPI's own component.
int offer(ompi_win_t* /*handle*/, void** /*base*/, size_t /*size*/, int /*unit*/, ompi_communicator_t* communicator,
          opal_info_t* /*info*/, int flavor) noexcept {
    constexpr int declined = -1;
    return flavor != MPI_WIN_FLAVOR_SHARED || guarded(false, [&] { return is_one_host(communicator); }) ? priority
                                                                                                        : declined;
}

int open_window(ompi_win_t* handle, void** base, size_t size, int unit, ompi_communicator_t* communicator,
                opal_info_t* info, int flavor, int* model) noexcept {
    Wish wish{.flavor = flavor, .base = base != nullptr ? *base : nullptr, .size = size, .unit = unit};
    int is_given = 0;
    opal_info_get_bool(info, const_cast<char*>("alloc_shared_noncontig"), &wish.allows_gaps, &is_given);
    *model = MPI_WIN_UNIFIED;
    return attempt([&] {
        void* own_base = install_module(handle, communicator, wish);
        if (base != nullptr) *base = own_base;
    });
}

}  // namespace
}  // namespace yuba::mca::osc

extern "C" {
[[gnu::visibility("default")]] ompi_osc_base_component_t mca_osc_yuba_component = {
    .osc_version = yuba::mca::describe_component({OMPI_OSC_BASE_VERSION_3_0_0}, yuba::mca::osc::declare_parameters),
    .osc_data = {},
    .osc_init = yuba::mca::osc::initialize,
    .osc_query = yuba::mca::osc::offer,
    .osc_select = yuba::mca::osc::open_window,
    .osc_finalize = [] { return yuba::mca::osc::attempt(yuba::mca::osc::close_window_endpoint); },
};
}

#include "common/agreement.h"
#include "common/wait.h"
#include "pml/layer.h"
#include "pml/probe.h"
#include "pml/receive.h"
#include "pml/send.h"

namespace yuba::mca::pml {
namespace {

// Open MPI considers a pml that it does not know only when it is named, so this selects nothing by itself.
constexpr int priority_when_named = 100;

// Addresses are fetched and peers connected on first use.
int add_procs(ompi_proc_t** processes, size_t count) noexcept {
    // After a spawn Open MPI may not find what the other job selected. A rank without Yuba is then found on first use.
    const int result = mca_pml_base_pml_check_selected("yuba", processes, count);
    return result == OMPI_ERR_NOT_FOUND ? OMPI_SUCCESS : result;
}

mca_pml_base_module_t module = {
    .pml_add_procs = add_procs,
    .pml_del_procs = [](ompi_proc_t** /*processes*/, size_t /*count*/) -> int { return OMPI_SUCCESS; },
    .pml_enable = [](bool /*enable*/) -> int { return OMPI_SUCCESS; },
    .pml_progress = poll_endpoint,
    .pml_add_comm = [](ompi_communicator_t* /*communicator*/) -> int { return OMPI_SUCCESS; },
    .pml_del_comm = [](ompi_communicator_t* /*communicator*/) -> int { return OMPI_SUCCESS; },
    .pml_irecv_init = irecv_init,
    .pml_irecv = irecv,
    .pml_recv = recv,
    .pml_isend_init = isend_init,
    .pml_isend = isend,
    .pml_send = send,
    .pml_iprobe = iprobe,
    .pml_probe = probe,
    .pml_start = [](size_t count, ompi_request_t** requests) -> int {
        int result = OMPI_SUCCESS;
        for (size_t i = 0; i < count && result == OMPI_SUCCESS; ++i) {
            if (requests[i] != nullptr && requests[i]->req_type == OMPI_REQUEST_PML) {
                result = requests[i]->req_start(1, &requests[i]);
            }
        }
        return result;
    },
    .pml_improbe = improbe,
    .pml_mprobe = mprobe,
    .pml_imrecv = imrecv,
    .pml_mrecv = mrecv,
    .pml_dump = [](ompi_communicator_t* /*communicator*/, int /*verbose*/) -> int { return OMPI_ERR_NOT_IMPLEMENTED; },
    .pml_max_contextid = max_context,
    .pml_max_tag = max_tag,
    .pml_flags = 0,
};

mca_pml_base_module_t* initialize(int* priority, bool /*progress_threads*/, bool concurrent_callers) noexcept {
    *priority = priority_when_named;
    return guarded<mca_pml_base_module_t*>(nullptr, [&] {
        require_components();
        open_layer(concurrent_callers);
        return &module;
    });
}

int finalize() noexcept {
    return entry_point([] {
        opal_progress_unregister(poll_endpoint);
        close_layer();
        free_spare_sends();
        free_spare_receives();
        return MPI_SUCCESS;
    });
}

int declare_parameters() noexcept {
    return entry_point([] { return declare_settings(), MPI_SUCCESS; });
}

}  // namespace
}  // namespace yuba::mca::pml

extern "C" {
[[gnu::visibility("default")]] mca_pml_base_component_t mca_pml_yuba_component = {
    .pmlm_version = yuba::mca::describe_component({MCA_PML_BASE_VERSION}, yuba::mca::pml::declare_parameters),
    .pmlm_data = {},
    .pmlm_init = yuba::mca::pml::initialize,
    .pmlm_finalize = yuba::mca::pml::finalize,
};
}

#include "common/component.h"

#include "coll/duplications.h"
#include "coll/module.h"
#include "coll/process.h"
#include "coll/stalls.h"
#include "common/agreement.h"

extern "C" mca_coll_base_component_t mca_coll_yuba_component;

namespace yuba::mca::coll {
namespace {

int priority = 0;

int declare_parameters() noexcept {
    declare_priority(mca_coll_yuba_component.collm_version, "100 has Yuba run the collectives; with 0 it stands aside",
                     priority);
    return entry_point([] { return declare_settings(), MPI_SUCCESS; });
}

void open() {
    require_components();
    publish_terms("coll", {"gates", "algorithms", "virtual_tree_depth", "exact_sum_limit", "stall_report"});
    Process::open(read_settings());
    prepare_watch(Process::get().settings());
}

int initialize(bool /*progress_threads*/, bool /*concurrent_callers*/) noexcept {
    return priority > 0 ? OMPI_SUCCESS : OMPI_ERR_NOT_AVAILABLE;
}

mca_coll_base_module_t* offer(ompi_communicator_t* communicator, int* offered_priority) noexcept {
    *offered_priority = priority;
    mca_coll_base_module_t* module = nullptr;
    or_abort([&] {
        if (communicator == MPI_COMM_WORLD) require_same_terms("coll");
        watch_for_duplicates(communicator);
        if (!OMPI_COMM_IS_INTER(communicator)) module = create_module(communicator);
    });
    return module;
}

int close() noexcept {
    Process::close();
    return OMPI_SUCCESS;
}

}  // namespace
}  // namespace yuba::mca::coll

extern "C" {
[[gnu::visibility("default")]] mca_coll_base_component_t mca_coll_yuba_component = {
    .collm_version = yuba::mca::describe_component({MCA_COLL_BASE_VERSION}, yuba::mca::coll::declare_parameters,
                                                   yuba::mca::coll::close, yuba::mca::coll::open),
    .collm_data = {},
    .collm_init_query = yuba::mca::coll::initialize,
    .collm_comm_query = yuba::mca::coll::offer,
};
}

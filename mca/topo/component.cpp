#include "common/component.h"

#include <cstring>

#include "topo/cartesian.h"

extern "C" mca_topo_base_component_t mca_topo_yuba_component;

namespace yuba::mca::topo {
namespace {

int priority = 0;

int declare_parameters() noexcept {
    declare_priority(mca_topo_yuba_component.topoc_version,
                     "100 has Yuba reorder the ranks in MPI_Cart_create; with 0 it stands aside", priority);
    return OMPI_SUCCESS;
}

int initialize(bool /*progress_threads*/, bool /*concurrent_callers*/) noexcept {
    return priority > 0 ? OMPI_SUCCESS : OMPI_ERR_NOT_AVAILABLE;
}

// Open MPI fills the module's other slots with its own functions. Those keep the order of a distributed graph's ranks,
// whereas its treematch component would end any job that has several hosts and asks for reordering.
mca_topo_base_module_t* offer(int* offered_priority, uint32_t type) noexcept {
    if (type != OMPI_COMM_CART && type != OMPI_COMM_DIST_GRAPH) return nullptr;
    mca_topo_base_module_t* module = OBJ_NEW(mca_topo_base_module_t);
    if (module == nullptr) return nullptr;
    module->type = type;
    std::memset(&module->topo, 0, sizeof module->topo);
    if (type == OMPI_COMM_CART) module->topo.cart.cart_create = create_cartesian;
    *offered_priority = priority;
    return module;
}

}  // namespace
}  // namespace yuba::mca::topo

extern "C" {
[[gnu::visibility("default")]] mca_topo_base_component_t mca_topo_yuba_component = {
    yuba::mca::describe_component({MCA_TOPO_BASE_VERSION_2_2_0}, yuba::mca::topo::declare_parameters),
    {},
    yuba::mca::topo::initialize,
    yuba::mca::topology_query<yuba::mca::topo::offer>,
};
}

#include "host/locality.h"

#include <hwloc.h>

#include <memory>

#include "base/error.h"

namespace yuba::host {
namespace {

uint16_t part_holding(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_const_cpuset_t cpus) {
    for (hwloc_obj_t part = nullptr; (part = hwloc_get_next_obj_by_type(topology, type, part)) != nullptr;) {
        if (hwloc_bitmap_isincluded(cpus, part->cpuset) != 0) return static_cast<uint16_t>(part->logical_index);
    }
    return Locality::anywhere;
}

}  // namespace

Locality find_locality() {
    hwloc_topology_t topology = nullptr;
    checked(hwloc_topology_init(&topology), "start hwloc");
    const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(topology, hwloc_topology_destroy);
    // Ranks in different cgroups must number the parts alike, and looking must not move the process about.
    hwloc_topology_set_flags(topology,
                             HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    checked(hwloc_topology_load(topology), "read this host's layout with hwloc");

    const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> cpus(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    if (hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_THREAD) != 0) return {};
    return {part_holding(topology, HWLOC_OBJ_NUMANODE, cpus.get()),
            part_holding(topology, HWLOC_OBJ_L3CACHE, cpus.get())};
}

}  // namespace yuba::host

#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"

namespace yuba::job {

// The nodes on which a job needs relays, sorted: its own, and those that its routes, its stripes and the detours
// around any one failed cable or relay pass through. `unavailable` holds the nodes where none may be started.
std::vector<topology::NodeId> plan_relays(const topology::Fabric& fabric, std::span<const topology::NodeId> job_nodes,
                                          const topology::Faults& unavailable = {});

}  // namespace yuba::job

#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"

namespace yuba::job {

// Alternatives are the paths for stripes, and the detours around any one failed cable or relay.
enum class Coverage { routes, routes_and_alternatives };

// The nodes on which a job needs relays, sorted: its own, and those that its paths pass through. `unavailable` holds
// the nodes where none may be started.
std::vector<topology::NodeId> plan_relays(const topology::Fabric& fabric, std::span<const topology::NodeId> job_nodes,
                                          const topology::Faults& unavailable = {},
                                          Coverage coverage = Coverage::routes_and_alternatives);

}  // namespace yuba::job

#pragma once

#include <vector>

#include "topology/channels.h"

namespace yuba::topology {

// The dimension-order paths between two nodes of a shaped fabric that the faults leave: at most `wanted`, distinct and
// shortest first. Tofu has one for each of its 12 via points, and any other shape has one.
std::vector<Path> dimension_order_paths(const Channels& channels, NodeId from, NodeId to, const Faults& faults,
                                        size_t wanted);

}  // namespace yuba::topology

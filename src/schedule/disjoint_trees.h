#pragma once

#include "schedule/tree.h"

namespace yuba::schedule {

// Shallow spanning trees from `root` that share no cable in the same direction: as many as the node with the fewest
// cables has, where the search succeeds, and at least one. The graph must be connected.
Forest disjoint_trees(const topology::Graph& cables, int root);

}  // namespace yuba::schedule

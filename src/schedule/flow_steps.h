#pragma once

#include "schedule/between_nodes.h"
#include "schedule/flow.h"

// Steps along a flow. `blocks` say where this node keeps each block that passes through it.
namespace yuba::schedule {

void spread(const Party& party, const Flow& flow, std::span<const Region> blocks);
// Backward, for a flow in which each block has one holder at a time.
void collect(const Party& party, const Flow& flow, std::span<const Region> blocks);
// Backward, combining. Sums grow in `sums`, or in scratch where those are empty. A sum is apart from the inputs, or
// else is its block's input. Only the node's own ends up whole.
void collect_sums(const Party& party, const Flow& flow, std::span<const Region> inputs, std::vector<Region> sums);

// Sends the regions as one message, from a copy unless they lie end to end.
void send_together(const Party& party, int node, std::span<const Region> regions);

}  // namespace yuba::schedule

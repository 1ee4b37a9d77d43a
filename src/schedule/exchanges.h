#pragma once

#include "schedule/between_nodes.h"

// All-to-all, with a region for each node. Both leave the node's own regions alone.
namespace yuba::schedule {

// Each block goes straight to its node. All nodes send by the same shift of the lattice at the same time, which loads
// parallel cables alike, and the shifts come in an order that keeps all axes busy. A node sends only a few shifts ahead
// of what it has received, so that no port and no relay gathers a long queue.
void exchange_pairwise(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming);
// Blocks of one size travel together, by powers of two along each axis.
void exchange_by_bruck(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming);

}  // namespace yuba::schedule

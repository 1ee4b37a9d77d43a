#pragma once

#include "schedule/between_nodes.h"
#include "schedule/lattice.h"

// Recursive doubling, along one axis of a lattice after another.
namespace yuba::schedule {

// A node's part in one round.
struct Meeting {
    std::vector<int> listeners{};
    // The nodes whose values make its next one, in order. Without any it keeps its value.
    std::vector<int> operands{};
};
// All nodes have the same number of them.
std::vector<Meeting> doubling_meetings(const Lattice& lattice, int node);

void allreduce_by_doubling(const Party& party, const Lattice& lattice, Region input, Region output);
void scan_by_doubling(const Party& party, Region input, Region output, bool is_exclusive);

}  // namespace yuba::schedule

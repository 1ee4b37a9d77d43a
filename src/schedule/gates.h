#pragma once

#include <cstddef>
#include <vector>

#include "base/settings.h"

// Barrier and allreduce between hosts, after Tofu's barrier gates: each step sends, receives and combines.
//
// For N nodes, a power of two:    steps        gates (peers that a node receives from)
//   doubling                      log2 N       log2 N
//   ring                          2 (N - 1)    2
//   tree                          2 log2 N     3
//   sliced ring                   2 (N - 1)    1, and each step moves only an Nth of the vector
namespace yuba::schedule::inline gates {

enum class Algorithm { doubling, ring, tree, sliced_ring };
inline constexpr size_t algorithm_count = 4;

// Every node must choose alike, so this looks at nothing local.
Algorithm choose_algorithm(GateChoice choice, int nodes, size_t bytes);

struct Transfer {
    static constexpr int nobody = -1;

    int peer = nobody;
    int slice = 0;
    bool own_input = false;  // the node has written nothing to this slice of the result yet, so its input stands there
};

// What becomes of a received slice. The order of operands is part of the schedule, so all nodes get the same bits.
enum class Merge { replace, theirs_first, ours_first };

// The send and the receive run together; the merge follows both.
struct Step {
    Transfer send{};
    Transfer receive{};
    Merge merge = Merge::replace;
};

// One node's part. The vector is cut into `slices` of nearly equal length.
struct Schedule {
    int slices = 1;
    std::vector<Step> steps;
};

Schedule make_schedule(Algorithm algorithm, int nodes, int node);

// Where a slice begins, in elements.
inline size_t slice_start(size_t count, size_t slices, size_t slice) {
    return count / slices * slice + count % slices * slice / slices;
}

}  // namespace yuba::schedule::inline gates

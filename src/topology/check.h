#pragma once

#include <vector>

#include "topology/dependency_graph.h"
#include "topology/router.h"

namespace yuba::topology {

inline constexpr NodeId max_exhaustive_nodes = 1200;

struct CheckResult {
    // What was put into the dependency graph.
    struct Coverage {
        uint64_t pairs = 0;
        bool is_complete = false;  // otherwise the pairs are a sample
        uint64_t paths = 0;
        size_t longest = 0;     // in hops
        unsigned networks = 0;  // before folding
    };

    bool deadlock_free = false;
    Coverage routes;
    Coverage stripes;
    size_t channels = 0;
    size_t dependencies = 0;
    std::vector<VirtualChannel> cycle;
    // If every turn rises, no mix of paths under any faults can deadlock.
    uint64_t turns = 0;
    bool every_turn_rises = false;

    // The working nodes that reach each other, the largest part first.
    std::vector<std::vector<NodeId>> parts;
    // Pairs in one part with no route, since any would need too many networks. Counted only if routes are complete.
    uint64_t pairs_without_route = 0;
};

// With fewer `virtual_channels` than there are networks, the highest networks are folded onto the last channel.
CheckResult check(const Router& router, const Faults& faults, unsigned virtual_channels = max_networks);

std::vector<std::vector<NodeId>> connected_parts(const Router& router, const Faults& faults);

}  // namespace yuba::topology

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "topology/fabric.h"
#include "topology/grid.h"

namespace yuba::topology {

// Where a rank runs. Equal numbers mean the same part of the same host.
struct Seat {
    uint64_t host = 0;
    std::optional<NodeId> node{};  // of the fabric
    uint16_t numa_node = 0;
    uint16_t cache = 0;
};

// Gives each seat one position of the grid, which has as many. Neighbours share a host if they can, and else a cable;
// inside a host they share a NUMA node and a cache. The seats keep their order unless another is better.
//
// Without a fabric, or if a seat is on none of its working nodes, all hosts count as equally far apart.
std::vector<Position> place_ranks(const Grid& grid, std::span<const Seat> seats, const Fabric* fabric);

}  // namespace yuba::topology

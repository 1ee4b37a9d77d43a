#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"
#include "topology/grid.h"

// Lays virtual tori on a fabric, around its faults. docs/placement.md has the method and the promises.
namespace yuba::topology {

struct VirtualTorus {
    Grid grid;
    std::vector<NodeId> nodes;  // of each position
};

// Three, unless the fabric's shape has fewer axes.
size_t usual_dimensions(const Fabric& fabric);

// The largest torus of 1, 2 or 3 dimensions that can be found. Throws if no node works.
VirtualTorus largest_torus(const Fabric& fabric, const Faults& faults, size_t dimensions);

// Lays a given grid on some of the `candidates`, which must work and be distinct, or by default on any working nodes
// that reach each other. Throws if there are too few.
VirtualTorus place_grid(const Fabric& fabric, const Faults& faults, const Grid& grid,
                        std::span<const NodeId> candidates = {});

// The working nodes that the torus leaves out.
std::vector<NodeId> dropped_nodes(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus);

// The most cables between two virtual neighbours on the shortest way. Crossing a switch takes two. None if some
// do not reach each other, or if a huge torus fits so badly that measuring it would take more than seconds.
std::optional<uint32_t> longest_hop(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus);

}  // namespace yuba::topology

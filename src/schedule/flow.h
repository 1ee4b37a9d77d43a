#pragma once

#include <vector>

#include "schedule/tree.h"

// How the nodes' blocks spread from their owners. Run backward, a flow brings every block to its owner instead.
namespace yuba::schedule {

// One node's view. It gets each byte at most once, and passes it on only in later steps.
struct Flow {
    // A block is cut into `grains` of nearly equal size.
    struct Part {
        int block;
        int first_grain = 0;
        int end_grain = 1;
    };
    // Both ends list the same parts in the same order.
    struct Bundle {
        int peer;
        std::vector<Part> parts;
    };
    struct Stage {
        std::vector<Bundle> departures;
        std::vector<Bundle> arrivals;
    };

    std::vector<Stage> stages;
    int grains = 1;
};

// Every block goes round the `line`.
Flow ring_flow(std::span<const int> line, int node);

// A step of Bruck's algorithm: each node hears from the one `distance` further along the axis.
struct BruckStep {
    Lattice::Axis axis;
    int distance;

    // How many positions' blocks a node is sent in an allgather.
    [[nodiscard]] int width() const { return std::min(distance, axis.length - distance); }
};
std::vector<BruckStep> bruck_steps(const Lattice& lattice);
Flow bruck_flow(const Lattice& lattice, int node);

// Every block spreads by shortest ways from neighbour to neighbour, and each node draws evenly on its cables. Where
// cables leave groups apart, the tour joins them.
Flow flood_flow(const Cabling& cabling, int node, bool with_departures = true);

// From the root, each block goes only to its owner.
Flow scatter_flow(const Tree& tree, int node);

}  // namespace yuba::schedule

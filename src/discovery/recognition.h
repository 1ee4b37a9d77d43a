#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "topology/shape.h"

// Tells a line, ring, mesh, torus or Tofu shape from its cables alone. Does no I/O.
namespace yuba::discovery {

using HostPair = std::pair<size_t, size_t>;

struct Cabling {
    std::vector<bool> answered;  // for each host; nothing is known of the cables of one that did not
    std::vector<HostPair> cables;
};

struct Recognition {
    topology::Shape shape;
    std::vector<topology::NodeId> nodes;  // of each host; one node of the shape may be left without a host
    std::vector<HostPair> missing;        // cables that the shape calls for between hosts that answered
    std::vector<HostPair> extra;          // cables that it has no place for
};

// The shape with the fewest missing and extra cables, if those are at most four, and at most a fifth of the cables.
// Of shapes that fit alike, it prefers one whose nodes are in the order of the hosts, then Tofu's, then fewer axes.
std::optional<Recognition> recognise_shape(const Cabling& cabling);

}  // namespace yuba::discovery

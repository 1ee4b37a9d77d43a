#pragma once

#include <optional>
#include <vector>

#include "topology/shape.h"

// The search for coordinates at which hosts' cables agree with a shape.
namespace yuba::discovery {

struct Graph {
    std::vector<bool> answered;
    std::vector<std::vector<size_t>> neighbours;

    [[nodiscard]] size_t size() const { return answered.size(); }
    [[nodiscard]] size_t cable_count() const;
};

struct Allowance {
    int flaws;  // missing and extra cables together
    int extra;
};

std::vector<topology::NodeId> neighbours_in(const topology::Shape& shape, topology::NodeId node);

// A node for each host; the shape has as many. It gives up after a share of `steps_left`, which it counts down.
std::optional<std::vector<topology::NodeId>> embed(const Graph& graph, const topology::Shape& shape,
                                                   Allowance allowance, size_t& steps_left);

}  // namespace yuba::discovery

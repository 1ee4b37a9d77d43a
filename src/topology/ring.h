#pragma once

#include <optional>
#include <vector>

#include "topology/wiring.h"

// Rings in a graph. Each vertex of a ring is joined to the next, and the last to the first. One vertex counts as a
// ring, and so do two that are joined. The graph may be what is left of a shape, and then the rings follow its axes.
namespace yuba::topology {

using Ring = std::vector<Vertex>;

// The longest that can be found. If an axis is a ring of three, it holds every vertex even when one was removed.
Ring longest_ring(const Graph& graph, const std::optional<Shape>& shape);

// A ring of the axis's length, or a path if the axis does not wrap. Empty if none is found.
Ring ring_for(Axis axis, const Graph& graph, const std::optional<Shape>& shape);

// The first `count` vertices of a snake through the shape, in a circular order in which successors are at most three
// edges apart if those vertices are connected. Empty if there are too few.
std::vector<Vertex> tour_of_first(size_t count, Graph graph, const std::optional<Shape>& shape);

}  // namespace yuba::topology

#pragma once

#include <optional>
#include <vector>

#include "topology/wiring.h"

// Rings in a graph. Each vertex of a ring is joined to the next, and the last to the first. One vertex counts as a
// ring, and so do two that are joined.
namespace yuba::topology {

using Ring = std::vector<Vertex>;

// A snake through a mesh or torus, which crosses it along one axis again and again. Each crossing is a line.
struct Lines {
    std::vector<Vertex> snake;
    size_t length = 1;
};

// Without a shape, each of the `size` vertices is a line.
Lines lines_of(const std::optional<Shape>& shape, Vertex size);

// The longest that can be found. If the lines are rings of three, it holds every vertex even when one was removed.
Ring longest_ring(const Graph& graph, const Lines& lines);

// A ring of the axis's length, or a path if the axis does not wrap. Empty if none is found.
Ring ring_for(Axis axis, const Graph& graph, const Lines& lines);

// The snake's first `count` vertices, in a circular order in which successors are at most three edges apart if those
// vertices are connected. Empty if there are too few.
std::vector<Vertex> tour_of_first(size_t count, Graph graph, const Lines& lines);

}  // namespace yuba::topology

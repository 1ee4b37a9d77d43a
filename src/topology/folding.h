#pragma once

#include <optional>

#include "topology/virtual_torus.h"
#include "topology/wiring.h"

// Folds a grid into a mesh or torus, as K does. The shape's axes are dealt to the grid's; those dealt to one axis span
// its plane; and a ring in each plane gives that axis its positions. To avoid a fault, one ring keeps off it.
//
// `cables` has the nodes that may be used and the working cables between them.
namespace yuba::topology {

// The lengths of the planes that suit a torus of so many dimensions. Empty if the shape has too few axes.
std::vector<uint32_t> natural_extent(const Shape& shape, size_t dimensions);

// Every ring as long as it can be with all neighbours cabled.
std::optional<VirtualTorus> fold_largest(const Shape& shape, const Graph& cables, size_t dimensions);

// With all neighbours cabled.
std::optional<VirtualTorus> fold_exactly(const Shape& shape, const Graph& cables, const Grid& grid);

// Rings may skip positions, and spare nodes stand in where a fault cannot be avoided. There must be enough nodes.
std::optional<VirtualTorus> fold_loosely(const Shape& shape, const Graph& cables, const Grid& grid);

}  // namespace yuba::topology

#pragma once

#include <complex>
#include <vector>

#include "topology/fabric.h"

namespace yuba::topology {

using Point = std::complex<double>;  // right and down, in pixels

// Where to draw each node, and after them each switch.
std::vector<Point> lay_out(const Fabric& fabric);

}  // namespace yuba::topology

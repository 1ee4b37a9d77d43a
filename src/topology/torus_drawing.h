#pragma once

#include <string>

#include "topology/virtual_torus.h"

namespace yuba::topology {

// An SVG picture of the fabric, with each node's virtual coordinates and each virtual axis's links in a colour.
std::string draw_torus(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus, const std::string& title);

}  // namespace yuba::topology

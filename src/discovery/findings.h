#pragma once

#include <string>
#include <vector>

#include "discovery/speed.h"
#include "discovery/wiring.h"
#include "topology/fabric.h"

namespace yuba::discovery {

struct Findings {
    topology::Fabric fabric;
    std::vector<std::string> problems;  // a sentence each
};

// Puts the hosts on their shape, if they have one, and names the cables that do not agree with it. Does no I/O.
Findings assemble_fabric(const Survey& survey, const Wiring& wiring, const Speeds& speeds);

}  // namespace yuba::discovery

#pragma once

#include <string>
#include <vector>

#include "topology/fabric.h"

namespace yuba::cli {

// --shape, --wrap, --fabric, --fault, --fault-link and --json, which the planning commands share.
struct FabricOptions {
    [[nodiscard]] topology::Fabric fabric() const;
    // Those of the options, and the fabric's known ones.
    [[nodiscard]] topology::Faults faults(const topology::Fabric& fabric) const;

    std::string shape;
    std::string wrap;
    std::string file;
    std::vector<std::string> failed_nodes;
    std::vector<std::string> failed_links;
    bool json = false;
};

// An error names the option.
topology::NodeId node_option(const topology::Fabric& fabric, std::string_view option, std::string_view text);

}  // namespace yuba::cli

#pragma once

#include <unordered_map>

#include "topology/fabric.h"

namespace yuba::topology {

// What a FabricBuilder writes and a Fabric reads.
struct Fabric::Listing {
    struct Host {
        std::string name;  // empty at a position of the shape that has no host
        std::vector<Link> links;
        std::vector<Interface> interfaces;
    };
    struct Switch {
        std::string name;
        std::vector<Port> ports;
    };

    [[nodiscard]] std::optional<NodeId> find_host(std::string_view name) const;

    std::vector<Host> hosts;
    std::vector<Switch> switches;
    std::unordered_map<std::string, NodeId> nodes_by_name;  // in lower case
    std::unordered_map<std::string, SwitchId> switches_by_name;
    Faults faults;
};

}  // namespace yuba::topology

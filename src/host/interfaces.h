#pragma once

#include <string>
#include <vector>

#include "host/ip_address.h"

namespace yuba::host {

// One address of one network interface.
struct Interface {
    std::string name;
    IpAddress address;
    unsigned prefix_bits;
    bool loopback;
};

// Every usable address of this host.
std::vector<Interface> list_interfaces();

// The addresses to offer to peers, best first. `wanted` holds interface names and subnets; if it is empty, all are
// offered but loopback. Throws an Error if it selects nothing.
std::vector<IpAddress> offered_addresses(std::vector<Interface> interfaces, const std::vector<std::string>& wanted);

// Sorts a peer's addresses by how likely they are to lead to it from here.
void sort_by_promise(std::vector<IpAddress>& candidates, const std::vector<Interface>& interfaces);

}  // namespace yuba::host

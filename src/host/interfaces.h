#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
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

// The name of the interface that is up and has this address, or nothing.
std::string interface_with(const IpAddress& address);
// Asks the driver, by way of any socket, so it knows at once. One that cannot tell is believed to have carrier.
bool has_carrier(const std::string& interface, const Descriptor& socket);

// The addresses to offer to peers, best first. `wanted` holds interface names and subnets; if it is empty, all are
// offered but loopback. Throws an Error if it selects nothing.
std::vector<IpAddress> offered_addresses(std::vector<Interface> interfaces, const std::vector<std::string>& wanted);

// Sorts a peer's addresses by how likely they are to lead to it from here.
void sort_by_promise(std::vector<IpAddress>& candidates, const std::vector<Interface>& interfaces);

// An address of this host and one of a peer, on the same subnet.
struct SharedNetwork {
    IpAddress ours;
    IpAddress theirs;
};
// At most one for each interface, in the order of `theirs`.
std::vector<SharedNetwork> shared_networks(const std::vector<IpAddress>& ours, const std::vector<IpAddress>& theirs,
                                           const std::vector<Interface>& interfaces);

}  // namespace yuba::host

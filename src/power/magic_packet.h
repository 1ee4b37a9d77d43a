#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "host/interfaces.h"
#include "topology/fabric.h"

namespace yuba::power {

using Mac = std::array<unsigned char, 6>;

// An adapter that may wake its host.
struct WakePort {
    Mac mac;
    std::optional<host::IpAddress> address;

    bool operator==(const WakePort&) const = default;
};

// The node's ports that have an Ethernet address.
std::vector<WakePort> wake_ports(const topology::Fabric& fabric, topology::NodeId node);

struct Broadcast {
    Mac mac;
    std::string interface;

    bool operator==(const Broadcast&) const = default;
};

// A port's packet goes out where we share its subnet. If no port is known to be within reach, all go everywhere.
std::vector<Broadcast> plan_broadcasts(std::span<const WakePort> ports, std::span<const host::Interface> interfaces);

// Sends Wake-on-LAN packets to UDP port 9.
class PacketSender {
public:
    // With a `destination`, packets go there by the routing table instead of being broadcast.
    explicit PacketSender(const std::optional<host::IpAddress>& destination);

    // Throws an Error if no packet could leave.
    void wake(std::span<const WakePort> ports) const;

private:
    [[nodiscard]] bool send(const Broadcast& broadcast) const;

    std::optional<host::IpAddress> destination_;
    std::vector<host::Interface> interfaces_;
    Descriptor socket_;
};

}  // namespace yuba::power

#include "power/magic_packet.h"

#include <net/if.h>
#include <netinet/ether.h>
#include <netinet/in.h>

#include <algorithm>

#include "base/error.h"

namespace yuba::power {
namespace {

constexpr uint16_t discard_port = 9;
constexpr size_t copies_of_mac = 16;

std::array<Mac, 1 + copies_of_mac> magic_packet(const Mac& mac) {
    std::array<Mac, 1 + copies_of_mac> packet{};
    packet.fill(mac);
    packet[0].fill(0xff);
    return packet;
}

}  // namespace

std::vector<WakePort> wake_ports(const topology::Fabric& fabric, topology::NodeId node) {
    constexpr size_t text_length = 3 * sizeof(Mac) - 1;  // InfiniBand's are longer
    std::vector<WakePort> ports;
    for (topology::Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
        const topology::Interface& interface = fabric.interface(port);
        ether_addr parsed{};
        if (interface.mac.size() != text_length || ether_aton_r(interface.mac.c_str(), &parsed) == nullptr) continue;
        ports.push_back({std::to_array(parsed.ether_addr_octet), host::IpAddress::parse(interface.address)});
    }
    return ports;
}

std::vector<Broadcast> plan_broadcasts(std::span<const WakePort> ports, std::span<const host::Interface> interfaces) {
    std::vector<Broadcast> broadcasts;
    const auto add_where = [&](auto is_wanted) {
        for (const WakePort& port : ports) {
            for (const host::Interface& interface : interfaces) {
                const Broadcast broadcast{port.mac, interface.name};
                if (is_wanted(port, interface) && std::ranges::count(broadcasts, broadcast) == 0)
                    broadcasts.push_back(broadcast);
            }
        }
    };
    add_where([](const WakePort& port, const host::Interface& interface) {
        return port.address && port.address->shares_prefix(interface.address, interface.prefix_bits);
    });
    const bool is_any_in_reach = !broadcasts.empty();
    add_where([&](const WakePort& port, const host::Interface&) { return !is_any_in_reach || !port.address; });
    return broadcasts;
}

PacketSender::PacketSender(const std::optional<host::IpAddress>& destination)
    : destination_(destination),
      interfaces_(host::list_interfaces()),
      socket_(Descriptor::checked("open a socket", [] { return socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0); })) {
    const int on = 1;
    checked(setsockopt(socket_.get(), SOL_SOCKET, SO_BROADCAST, &on, sizeof on), "allow broadcasts");
}

void PacketSender::wake(std::span<const WakePort> ports) const {
    std::vector<Broadcast> broadcasts;
    if (destination_) {
        for (const WakePort& port : ports) broadcasts.push_back({port.mac, ""});
    } else {
        broadcasts = plan_broadcasts(ports, interfaces_);
    }
    errno = ENETDOWN;
    if (std::ranges::count_if(broadcasts, [&](const Broadcast& broadcast) { return send(broadcast); }) == 0)
        throw Error("cannot send a Wake-on-LAN packet: {}", describe_errno(errno));
}

bool PacketSender::send(const Broadcast& broadcast) const {
    constexpr std::array<unsigned char, host::IpAddress::v4_size> everybody = {255, 255, 255, 255};
    const host::SocketAddress address = destination_.value_or(host::IpAddress(everybody)).with_port(discard_port);
    // Unlike binding to a device, this needs no privilege. 0 leaves the choice to the routing table.
    const uint32_t way_out = htonl(if_nametoindex(broadcast.interface.c_str()));
    const auto packet = magic_packet(broadcast.mac);
    return setsockopt(socket_.get(), IPPROTO_IP, IP_UNICAST_IF, &way_out, sizeof way_out) == 0 &&
           sendto(socket_.get(), packet.data(), sizeof packet, 0, address.get(), address.length) >= 0;
}

}  // namespace yuba::power

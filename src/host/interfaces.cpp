#include "host/interfaces.h"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <memory>
#include <set>
#include <string_view>

#include "base/error.h"

namespace yuba::host {
namespace {

bool is_link_local_v6(const IpAddress& address) {
    return address.is_v6() && address.bytes()[0] == 0xfe && (address.bytes()[1] & 0xc0) == 0x80;
}

unsigned bits_set(const IpAddress& mask) {
    unsigned bits = 0;
    for (const unsigned char byte : mask.bytes()) bits += std::popcount(byte);
    return bits;
}

// Container and virtual-machine bridges seldom lead to other hosts, and often have the same address on all of them.
bool is_for_guests(const Interface& interface) {
    constexpr auto prefixes =
        std::to_array<std::string_view>({"docker", "br-", "virbr", "podman", "cni", "lxc", "lxd"});
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return interface.name.starts_with(prefix); });
}

bool is_selected_by(const Interface& interface, const std::string& word) {
    const size_t slash = word.find('/');
    const auto subnet = IpAddress::parse(word.substr(0, slash));
    if (!subnet) return interface.name == word;
    if (slash == std::string::npos) return interface.address == *subnet;
    unsigned bits = 0;
    const char* last = word.data() + word.size();
    const auto [end, error] = std::from_chars(word.data() + slash + 1, last, bits);
    if (error != std::errc() || end != last || bits > subnet->bytes().size() * 8) {
        throw Error("the setting interfaces has \"{}\", which is not a subnet", word);
    }
    return interface.address.shares_prefix(*subnet, bits);
}

}  // namespace

std::vector<Interface> list_interfaces() {
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "list the network interfaces");
    const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);

    std::vector<Interface> interfaces;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        const auto address = IpAddress::from(entry->ifa_addr);
        const auto mask = IpAddress::from(entry->ifa_netmask);
        if (!address || !mask || (entry->ifa_flags & IFF_UP) == 0 || is_link_local_v6(*address)) continue;
        interfaces.push_back({entry->ifa_name, *address, bits_set(*mask), (entry->ifa_flags & IFF_LOOPBACK) != 0});
    }
    return interfaces;
}

std::string interface_with(const IpAddress& address) {
    const std::vector<Interface> interfaces = list_interfaces();
    const auto found = std::ranges::find(interfaces, address, &Interface::address);
    return found == interfaces.end() ? "" : found->name;
}

bool has_carrier(const std::string& interface, const Descriptor& socket) {
    ethtool_value link{.cmd = ETHTOOL_GLINK, .data = 1};
    ifreq request{};
    interface.copy(request.ifr_name, IFNAMSIZ - 1);
    request.ifr_data = reinterpret_cast<char*>(&link);
    return ioctl(socket.get(), SIOCETHTOOL, &request) == 0 ? link.data != 0 : errno != ENODEV;
}

std::vector<IpAddress> offered_addresses(std::vector<Interface> interfaces, const std::vector<std::string>& wanted) {
    std::ranges::stable_sort(interfaces, {}, [](const Interface& interface) {
        return std::pair(is_for_guests(interface), interface.address.is_v6());
    });
    std::vector<IpAddress> offered;
    const auto offer_where = [&](auto is_wanted) {
        for (const Interface& interface : interfaces) {
            if (is_wanted(interface) && std::ranges::count(offered, interface.address) == 0) {
                offered.push_back(interface.address);
            }
        }
    };
    if (wanted.empty()) offer_where([](const Interface& interface) { return !interface.loopback; });
    for (const std::string& word : wanted) {
        offer_where([&](const Interface& interface) { return is_selected_by(interface, word); });
    }
    if (offered.empty() && !wanted.empty()) {
        throw Error("the setting interfaces is \"{}\", but this host has no such interface up", fmt::join(wanted, ","));
    }
    return offered;
}

void sort_by_promise(std::vector<IpAddress>& candidates, const std::vector<Interface>& interfaces) {
    enum Promise { on_our_subnet, routed, our_own };
    std::ranges::stable_sort(candidates, {}, [&](const IpAddress& candidate) {
        Promise promise = routed;
        for (const Interface& interface : interfaces) {
            if (interface.address == candidate) return our_own;
            if (!is_for_guests(interface) && candidate.shares_prefix(interface.address, interface.prefix_bits)) {
                promise = on_our_subnet;
            }
        }
        return promise;
    });
}

std::vector<SharedNetwork> shared_networks(const std::vector<IpAddress>& ours, const std::vector<IpAddress>& theirs,
                                           const std::vector<Interface>& interfaces) {
    std::vector<SharedNetwork> shared;
    std::set<std::string> used;
    for (const IpAddress& address : theirs) {
        if (std::ranges::count(interfaces, address, &Interface::address) != 0) continue;
        const auto found = std::ranges::find_if(interfaces, [&](const Interface& interface) {
            return !is_for_guests(interface) && !used.contains(interface.name) &&
                   std::ranges::count(ours, interface.address) != 0 &&
                   address.shares_prefix(interface.address, interface.prefix_bits);
        });
        if (found == interfaces.end()) continue;
        used.insert(found->name);
        shared.push_back({found->address, address});
    }
    return shared;
}

}  // namespace yuba::host

#include <arpa/inet.h>
#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "topology/fabric.h"
#include "topology/listing.h"
#include "topology/text.h"

namespace yuba::topology {
namespace {

constexpr size_t max_name_length = 255;
constexpr BitsPerSecond max_speed = 1'000'000'000'000'000;

void check_name(const char* kind, std::string_view name) {
    if (name.size() > max_name_length) throw Error("{} name is longer than {} bytes", kind, max_name_length);
    if (std::ranges::any_of(name, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
        throw Error("{} name holds a control character", kind);
    }
}

// Host names end up on the command lines of ssh and mpirun.
void check_host_name(std::string_view name) {
    check_name("a host's", name);
    const size_t stray = lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-@");
    if (name.empty() || name.front() == '-' || stray != std::string::npos) {
        throw Error(R"("{}" is not a host name, which has letters, digits and "._-@", and no "-" in front)", name);
    }
}

// People paste addresses from `ip address`, with the prefix length.
std::string plain_address(std::string_view text) {
    const std::vector<std::string_view> pieces = split(text, '/');
    std::string address(pieces[0]);
    const std::string without_zone = address.substr(0, address.find('%'));
    in6_addr parsed{};
    check_name("an address's interface", address);
    const bool valid =
        inet_pton(AF_INET, address.c_str(), &parsed) == 1 || inet_pton(AF_INET6, without_zone.c_str(), &parsed) == 1;
    if (!valid || pieces.size() > 2 || (pieces.size() == 2 && !whole_number(pieces[1]))) {
        throw Error("\"{}\" is not an IPv4 or IPv6 address", text);
    }
    return address;
}

std::string plain_mac(std::string_view text) {
    constexpr size_t ethernet_octets = 6;
    std::string mac = lower_case(trimmed(text));
    std::ranges::replace(mac, '-', ':');
    // InfiniBand's are longer.
    bool valid = mac.size() % 3 == 2 && mac.size() >= 3 * ethernet_octets - 1;
    for (size_t i = 0; valid && i < mac.size(); i++) {
        valid = std::string_view(i % 3 == 2 ? ":" : "0123456789abcdef").find(mac[i]) != std::string_view::npos;
    }
    if (!valid) throw Error("\"{}\" is not a MAC address such as 02:00:5e:10:00:01", text);
    return mac;
}

}  // namespace

FabricBuilder::FabricBuilder(const std::optional<Shape>& shape)
    : shape_(shape), listing_(std::make_shared<Fabric::Listing>()) {
    if (!shape) return;
    if (shape->size() > max_listed_nodes) {
        throw Error("shape {} has {} nodes, and the limit for a fabric that lists its hosts is {}", shape->text(),
                    shape->size(), max_listed_nodes);
    }
    listing_->hosts.resize(shape->size());
    plugs_.resize(shape->size());
}

NodeId FabricBuilder::add_host(const std::string& name, const std::optional<Coordinates>& coordinates) {
    check_host_name(name);
    if (find_host(name)) throw Error("host {} is listed twice", name);
    NodeId node = next_node_;
    if (!shape_) {
        if (coordinates) throw Error("host {} has coordinates, but the fabric has no shape", name);
        if (node == max_listed_nodes) throw Error("there are more than the limit of {} hosts", max_listed_nodes);
        listing_->hosts.emplace_back();
        plugs_.emplace_back();
    } else if (coordinates) {
        node = shape_->checked_node_at(
            std::vector<int64_t>(coordinates->begin(), coordinates->begin() + shape_->dimensions()));
    } else if (node == shape_->size()) {
        throw Error("host {} falls past the last of the {} nodes of shape {}", name, node, shape_->text());
    }
    std::string& holder = listing_->hosts[node].name;
    if (!holder.empty()) throw Error("hosts {} and {} are both at {}", holder, name, shape_->node_text(node));
    holder = name;
    listing_->nodes_by_name.emplace(lower_case(name), node);
    next_node_ = node + 1;
    return node;
}

void FabricBuilder::fail_host(NodeId node) { listing_->faults.fail(node); }

std::optional<NodeId> FabricBuilder::find_host(std::string_view name) const { return listing_->find_host(name); }

FabricBuilder::End FabricBuilder::checked_end(End end) const {
    if (end.node >= listing_->hosts.size() || listing_->hosts[end.node].name.empty()) {
        throw Error("node {} has no host", end.node);
    }
    const Fabric::Listing::Host& host = listing_->hosts[end.node];
    const auto& plugs = plugs_[end.node];
    if (host.links.size() + plugs.size() == max_ports) {
        throw Error("host {} has more than the limit of {} ports", host.name, max_ports);
    }
    Interface& interface = end.interface;
    check_name("an interface's", interface.name);
    const auto is_same = [&](const Interface& other) { return !other.name.empty() && other.name == interface.name; };
    if (std::ranges::any_of(host.interfaces, is_same) ||
        std::ranges::any_of(plugs, [&](const auto& plug) { return is_same(plug.second.interface); })) {
        throw Error("interface {} of host {} is already in use", interface.name, host.name);
    }
    if (!interface.address.empty()) interface.address = plain_address(interface.address);
    if (!interface.mac.empty()) interface.mac = plain_mac(interface.mac);
    interface.speed = std::min(interface.speed, max_speed);
    return end;
}

Port FabricBuilder::add_port(const End& end, const Link& link) {
    Fabric::Listing::Host& host = listing_->hosts[end.node];
    const Port port{end.node, static_cast<PortNumber>(host.links.size())};
    host.links.push_back(link);
    host.interfaces.push_back(end.interface);
    if (end.failed) listing_->faults.fail(port);
    return port;
}

void FabricBuilder::add_cable(const End& one, const End& other) {
    const End first = checked_end(one);
    const End second = checked_end(other);
    if (one.node == other.node) throw Error("a cable joins host {} to itself", listing_->hosts[one.node].name);
    const Port far{other.node, static_cast<PortNumber>(listing_->hosts[other.node].links.size())};
    const Port near = add_port(first, {.kind = Link::Kind::cable, .peer = far});
    add_port(second, {.kind = Link::Kind::cable, .peer = near});
}

void FabricBuilder::add_links_of_shape(BitsPerSecond speed) {
    if (!shape_) throw Error("the fabric has no shape");
    const Fabric bare(*shape_);
    const auto end_at = [&](NodeId node) { return End{node, {.speed = speed}}; };
    const auto is_present = [&](NodeId node) { return !listing_->hosts[node].name.empty(); };
    for (NodeId node = 0; node < bare.size(); node++) {
        for (Port port{node, 0}; is_present(node) && port.number < bare.port_count(node); port.number++) {
            const Link link = bare.link(port);
            if (link.is_cable() && link.peer.node > node && is_present(link.peer.node)) {
                add_cable(end_at(node), end_at(link.peer.node));
            }
        }
    }
    for (SwitchId crossbar = 0; crossbar < bare.switch_count(); crossbar++) {
        const SwitchId id = add_switch(bare.switch_name(crossbar));
        for (const Port port : bare.switch_ports(crossbar)) {
            if (is_present(port.node)) plug(id, end_at(port.node));
        }
    }
}

SwitchId FabricBuilder::add_switch(const std::string& name) {
    check_name("a switch's", name);
    if (name.empty()) throw Error("a switch's name is empty");
    const auto id = static_cast<SwitchId>(listing_->switches.size());
    if (!listing_->switches_by_name.emplace(lower_case(name), id).second) {
        throw Error("switch {} is listed twice", name);
    }
    listing_->switches.push_back({name, {}});
    return id;
}

void FabricBuilder::plug(SwitchId id, const End& end) {
    if (id >= listing_->switches.size()) throw Error("there is no switch {}", id);
    const End checked = checked_end(end);
    auto& plugs = plugs_[end.node];
    const auto place = std::ranges::find_if(plugs, [&](const auto& plug) { return plug.first > id; });
    plugs.emplace(place, id, checked);
}

Fabric FabricBuilder::build() && {
    if (listing_->nodes_by_name.empty()) throw Error("the fabric has no hosts");
    for (const auto& plugs : plugs_) {
        for (const auto& [id, end] : plugs) {
            listing_->switches[id].ports.push_back(add_port(end, {.kind = Link::Kind::to_switch, .switch_id = id}));
        }
    }
    return {shape_, std::move(listing_)};
}

BitsPerSecond parse_speed(std::string_view text) {
    const std::string_view speed = trimmed(text);
    double number = 0;
    const char* const end = std::from_chars(speed.begin(), speed.end(), number, std::chars_format::fixed).ptr;
    std::string_view unit = trimmed({end, speed.end()});
    const bool has_unit = !unit.empty();
    const size_t power = has_unit ? std::string_view("kmgt").find(lower_case(unit)[0]) + 1 : 0;
    if (power > 0) unit.remove_prefix(1);

    // Only a capital B stands for bytes.
    const std::array<std::string_view, 8> bits = {"", "b", "b/s", "bps", "bit", "bit/s", "bits/s", "be"};
    const bool in_bytes = unit == "B" || unit == "B/s" || unit == "Bps";
    const double rate = std::round(number * std::pow(1000.0, power) * (in_bytes ? 8 : 1));
    if (!has_unit || (!in_bytes && std::ranges::count(bits, lower_case(unit)) == 0) ||
        !(rate >= 1 && rate <= max_speed)) {
        throw Error(R"("{}" is not a speed such as "100 Mbit/s", "2.5 Gbit/s" or "5 GB/s")", text);
    }
    return static_cast<BitsPerSecond>(rate);
}

std::string speed_text(BitsPerSecond speed) {
    const std::array prefixes = {"", "k", "M", "G", "T"};
    size_t power = 0;
    BitsPerSecond unit = 1;
    for (; power + 1 < prefixes.size() && speed / unit >= 1000; power++) unit *= 1000;
    std::string fraction = fmt::format(".{:0{}}", speed % unit, 3 * power);
    fraction.erase(fraction.find_last_not_of("0.") + 1);
    return fmt::format("{}{} {}bit/s", speed / unit, fraction, prefixes[power]);
}

}  // namespace yuba::topology

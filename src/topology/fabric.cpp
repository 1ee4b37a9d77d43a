#include "topology/fabric.h"

#include <fmt/format.h>

#include "base/error.h"
#include "topology/listing.h"
#include "topology/text.h"

namespace yuba::topology {
namespace {

constexpr std::string_view bare_host_prefix = "n";
constexpr std::string_view crossbar_prefix = "crossbar";

std::optional<uint32_t> number_after(std::string_view prefix, std::string_view name, uint32_t limit) {
    if (!lower_case(name).starts_with(prefix)) return std::nullopt;
    const std::optional<int64_t> number = whole_number(name.substr(prefix.size()));
    if (!number || *number < 0 || *number >= limit) return std::nullopt;
    return static_cast<uint32_t>(*number);
}

Fabric switched_hosts(NodeId hosts) {
    FabricBuilder builder;
    const SwitchId lan = builder.add_switch("lan");
    for (NodeId node = 0; node < hosts; node++) {
        builder.plug(lan, {builder.add_host(fmt::format("{}{}", bare_host_prefix, node))});
    }
    return std::move(builder).build();
}

// The speeds are those of EMDC's Pentium III chassis.
Fabric emdc_chassis(NodeId count) {
    const Interface inside{.speed = 1'000'000'000};
    const Interface between{.speed = 100'000'000};
    FabricBuilder builder;
    const SwitchId lan = builder.add_switch("lan");
    for (NodeId chassis = 0; chassis < count; chassis++) {
        const NodeId left = builder.add_host(fmt::format("left{}", chassis));
        const NodeId center = builder.add_host(fmt::format("center{}", chassis));
        const NodeId right = builder.add_host(fmt::format("right{}", chassis));
        for (const NodeId side : {left, right}) builder.add_cable({center, inside}, {side, inside});
        for (const NodeId node : {left, center, right}) builder.plug(lan, {node, between});
    }
    return std::move(builder).build();
}

}  // namespace

std::optional<NodeId> Fabric::Listing::find_host(std::string_view name) const {
    const auto found = nodes_by_name.find(lower_case(name));
    return found == nodes_by_name.end() ? std::nullopt : std::optional(found->second);
}

Fabric::Fabric(const Shape& shape) : shape_(shape), size_(shape.size()) {
    for (size_t index = 0; index < shape.dimensions(); index++) {
        const auto axis = static_cast<uint8_t>(index);
        const uint32_t length = shape.axes()[axis].length;
        if (length == 2) headings_[shape_cables_++] = {axis, 0};
        if (length <= 2) continue;
        headings_[shape_cables_++] = {axis, +1};
        headings_[shape_cables_++] = {axis, -1};
    }
}

Fabric::Fabric(const std::optional<Shape>& shape, std::shared_ptr<const Listing> listing)
    : shape_(shape), listing_(std::move(listing)), size_(static_cast<NodeId>(listing_->hosts.size())) {}

Fabric Fabric::from_shape(std::string_view text, std::string_view wrap) {
    const std::string lower = lower_case(text);
    const std::vector<std::string_view> pieces = split(lower, ':');
    const bool chassis = pieces[0] == "chassis";
    if (!chassis && pieces[0] != "switch") return Fabric(Shape::parse(text, wrap));

    const NodeId limit = chassis ? max_listed_nodes / 3 : max_listed_nodes;
    const std::optional<int64_t> count = pieces.size() == 2 ? whole_number(pieces[1]) : std::nullopt;
    if (!count || *count < 1 || *count > limit) {
        throw Error("shape \"{}\": it needs a count from 1 to the limit of {}, as in {}:4", text, limit, pieces[0]);
    }
    if (!wrap.empty()) throw Error("shape \"{}\": it has no axes to wrap", text);
    return chassis ? emdc_chassis(static_cast<NodeId>(*count)) : switched_hosts(static_cast<NodeId>(*count));
}

bool Fabric::has_host(NodeId node) const { return !listing_ || !listing_->hosts[node].name.empty(); }

std::string Fabric::host_name(NodeId node) const {
    return listing_ ? listing_->hosts[node].name : fmt::format("{}{}", bare_host_prefix, node);
}

std::optional<NodeId> Fabric::find_host(std::string_view name) const {
    return listing_ ? listing_->find_host(name) : number_after(bare_host_prefix, name, size_);
}

NodeId Fabric::parse_node(std::string_view text) const {
    if (const std::optional<NodeId> node = find_host(trimmed(text))) return *node;
    const bool has_letter = lower_case(text).find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos;
    const bool is_name = has_letter && text.find(',') == std::string_view::npos;
    if (!shape_ || (listing_ && is_name)) throw Error("the fabric has no host \"{}\"", text);
    return shape_->parse_node(text);
}

std::string Fabric::node_text(NodeId node) const {
    return listing_ && has_host(node) ? host_name(node) : shape_->node_text(node);
}

PortNumber Fabric::port_count(NodeId node) const {
    if (listing_) return static_cast<PortNumber>(listing_->hosts[node].links.size());
    return shape_cables_ + (shape_->has_crossbar() ? 1 : 0);
}

Link Fabric::link(Port port) const {
    return listing_ ? listing_->hosts[port.node].links[port.number] : link_of_shape(port);
}

Link Fabric::link_of_shape(Port port) const {
    if (port.number == shape_cables_)
        return {.kind = Link::Kind::to_switch, .switch_id = port.node % shape_->stride(0)};
    const auto [axis, direction] = headings_[port.number];
    std::optional<NodeId> peer = shape_->step(port.node, axis, direction < 0 ? -1 : +1);
    if (!peer && direction == 0) peer = port.node - shape_->stride(axis);
    if (!peer) return {};
    return {.kind = Link::Kind::cable, .peer = {*peer, static_cast<PortNumber>(port.number + direction)}};
}

const Interface& Fabric::interface(Port port) const {
    static const Interface unknown;
    return listing_ ? listing_->hosts[port.node].interfaces[port.number] : unknown;
}

std::string Fabric::port_text(Port port) const {
    if (listing_) return interface(port).name.empty() ? fmt::format("port {}", port.number) : interface(port).name;
    if (port.number == shape_cables_) return std::string(crossbar_prefix);
    const auto [axis, direction] = headings_[port.number];
    return axis_names[axis] + std::string(direction > 0 ? "+" : direction < 0 ? "-" : "");
}

BitsPerSecond Fabric::speed(Port port) const {
    if (!listing_) return 0;
    const BitsPerSecond near = interface(port).speed;
    const Link joined = link(port);
    const BitsPerSecond far = joined.is_cable() ? interface(joined.peer).speed : 0;
    return near == 0 || far == 0 ? std::max(near, far) : std::min(near, far);
}

SwitchId Fabric::switch_count() const {
    if (listing_) return static_cast<SwitchId>(listing_->switches.size());
    return shape_->has_crossbar() ? shape_->stride(0) : 0;
}

std::string Fabric::switch_name(SwitchId id) const {
    return listing_ ? listing_->switches[id].name : fmt::format("{}{}", crossbar_prefix, id);
}

std::optional<SwitchId> Fabric::find_switch(std::string_view name) const {
    if (!listing_) return number_after(crossbar_prefix, name, switch_count());
    const auto found = listing_->switches_by_name.find(lower_case(name));
    return found == listing_->switches_by_name.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Port> Fabric::switch_ports(SwitchId id) const {
    if (listing_) return listing_->switches[id].ports;
    std::vector<Port> ports;
    for (NodeId node = id; node < size_; node += shape_->stride(0)) ports.push_back({node, shape_cables_});
    return ports;
}

const Faults& Fabric::known_faults() const {
    static const Faults none;
    return listing_ ? listing_->faults : none;
}

bool Fabric::works(NodeId node, const Faults& faults) const {
    return !faults.has(node) && (!listing_ || (has_host(node) && !listing_->faults.has(node)));
}

bool Fabric::works(Port port, const Link& link, const Faults& faults) const {
    const auto spares = [&](const Faults& set) {
        const auto hits = [&](Port end) { return set.has(end.node) || set.has(end); };
        return set.empty() || !(hits(port) || (link.is_cable() && hits(link.peer)));
    };
    return link.kind != Link::Kind::none && spares(faults) && (!listing_ || spares(listing_->faults));
}

std::vector<NodeId> Fabric::cabled_neighbours(NodeId node, const Faults& faults) const {
    std::vector<NodeId> neighbours;
    for (Port port{node, 0}; port.number < port_count(node); port.number++) {
        const Link joined = link(port);
        if (!joined.is_cable() || !works(port, joined, faults)) continue;
        if (std::ranges::count(neighbours, joined.peer.node) == 0) neighbours.push_back(joined.peer.node);
    }
    return neighbours;
}

std::vector<Port> Fabric::cables_between(NodeId from, NodeId to) const {
    std::vector<Port> ports;
    for (Port port{from, 0}; port.number < port_count(from); port.number++) {
        const Link joined = link(port);
        if (joined.is_cable() && joined.peer.node == to) ports.push_back(port);
    }
    return ports;
}

}  // namespace yuba::topology

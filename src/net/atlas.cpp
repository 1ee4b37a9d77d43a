#include "net/atlas.h"

#include "base/error.h"
#include "link/sockets.h"

namespace yuba::net {
namespace {

using link::Name;
using topology::Port;

constexpr double bits_per_byte = 8;

std::optional<host::IpAddress> ip_of(const topology::Fabric& fabric, Port port) {
    if (port.node >= fabric.size() || port.number >= fabric.port_count(port.node)) return std::nullopt;
    return host::IpAddress::parse(fabric.interface(port).address);
}

}  // namespace

Atlas::Atlas(const link::Address& own, const Settings& settings, const job::Job* job)
    : own_(own), settings_(settings), job_(job) {
    if (job != nullptr && job->fabric) own_name_ = Name::of(own.token, job->key);
    if (own_name_ && own_name_->is_relay()) return;
    if (own.ip_addresses().size() > 1) interfaces_ = host::list_interfaces();
    if (!own_name_) return;
    router_.emplace(fabric());
    for (topology::NodeId node = 0; node < fabric().size(); ++node) {
        if (!job->has_relay(node)) without_relay_.push_back(node);
    }
}

std::optional<Name> Atlas::name_of(const link::Address& address) const {
    return own_name_ ? Name::of(address.token, job_->key) : std::nullopt;
}

Callsign Atlas::callsign_of(const link::Address& address) const {
    const std::optional<Name> name = name_of(address);
    return name ? name->bits() : address.id();
}

double Atlas::speed_of(link::PortId port) const {
    if (!own_name_ || port >= fabric().port_count(own_name_->node)) return 0;
    return static_cast<double>(fabric().speed({own_name_->node, static_cast<topology::PortNumber>(port)})) /
           bits_per_byte;
}

std::vector<Way> Atlas::ways_to(const link::Address& peer) const {
    return name_of(peer) ? detours_to(peer, {}) : ways_over_shared_networks(peer);
}

std::vector<Way> Atlas::detours_to(const link::Address& peer, topology::Faults faults) const {
    std::vector<Way> ways;
    const std::optional<Name> name = name_of(peer);
    if (!name || name->node == own_name_->node || name->node >= fabric().size()) return ways;
    for (const topology::NodeId node : without_relay_) faults.fail(node);
    faults.mend(topology::NodeId{own_name_->node});
    faults.mend(topology::NodeId{name->node});
    for (topology::Path& hops : router_->disjoint_paths(own_name_->node, name->node, faults)) {
        if (std::optional<Way> way = way_along(std::move(hops), *name)) ways.push_back(std::move(*way));
    }
    for (Way& way : ways) {
        const bool is_far_slower = way.speed != 0 && way.speed * 4 < ways.front().speed;
        way.is_roundabout = is_far_slower || way.hops.size() > ways.front().hops.size();
    }
    return ways;
}

std::optional<Way> Atlas::way_along(topology::Path hops, Name peer) const {
    if (hops.size() > max_steps) return std::nullopt;
    Route route{.source = *own_name_, .destination = peer, .steps = {}};
    topology::BitsPerSecond slowest = 0;
    topology::NodeId from = own_name_->node;
    for (const topology::Hop& hop : hops) {
        if (!ip_of(fabric(), {hop.node, hop.arrives_by})) return std::nullopt;
        route.steps.push_back({static_cast<uint16_t>(hop.node), hop.leaves_by, hop.arrives_by, hop.network});
        for (const auto speed : {fabric().speed({from, hop.leaves_by}), fabric().speed({hop.node, hop.arrives_by})}) {
            if (speed != 0 && (slowest == 0 || speed < slowest)) slowest = speed;
        }
        from = hop.node;
    }
    link::Call call = call_over(route.steps.front(), route.after(0));
    if (hops.size() == 1) route.steps.clear();
    return Way{std::move(call), std::move(route), std::move(hops), static_cast<double>(slowest) / bits_per_byte};
}

link::Call Atlas::call_over(const Step& step, Name callee) const {
    const std::optional<host::IpAddress> far_ip = ip_of(fabric(), {step.node, step.arrives_by});
    if (!far_ip || callee.node != step.node || step.leaves_by >= fabric().port_count(own_name_->node)) {
        throw ProtocolError("it sent a route that the fabric does not have");
    }
    const link::Address address = address_of(callee);
    return {.peer = address,
            .port = step.leaves_by,
            .wire = link::Wire{.far_ip = *far_ip,
                               .own_ip = ip_of(fabric(), {own_name_->node, step.leaves_by}),
                               .tcp_ports = callee.is_relay() ? link::relay_ports(address.token, settings_)
                                                              : std::vector{callee.tcp_port},
                               .far_port = step.arrives_by}};
}

std::vector<Way> Atlas::ways_over_shared_networks(const link::Address& peer) const {
    const auto networks = host::shared_networks(own_.ip_addresses(), peer.ip_addresses(), interfaces_);
    std::vector<Way> ways;
    if (networks.size() < 2) return ways;
    // Both ends number a network by the same one of their two addresses.
    const bool we_are_lower = own_.token < peer.token;
    const std::vector<host::IpAddress> numbered = (we_are_lower ? own_ : peer).ip_addresses();
    for (const auto& [ours, theirs] : networks) {
        const auto number = std::ranges::find(numbered, we_are_lower ? ours : theirs) - numbered.begin();
        const auto port = static_cast<link::PortId>(link::first_shared_network + number);
        ways.push_back({{.peer = peer, .port = port, .wire = link::Wire{theirs, ours, {peer.port}, port}}});
    }
    return ways;
}

void Atlas::blame(const topology::Path& hops, size_t hop, link::Trouble trouble, topology::Faults& faults) const {
    if (hop >= hops.size()) return;
    const Port near{hop == 0 ? own_name_->node : hops[hop - 1].node, hops[hop].leaves_by};
    const Port far{hops[hop].node, hops[hop].arrives_by};
    if (trouble == link::Trouble::refusal && hop + 1 < hops.size()) faults.fail(far.node);
    if (trouble != link::Trouble::no_carrier && trouble != link::Trouble::silence) return;
    // Whoever meets a fault, from either side, should blame the same port.
    const bool is_near = fabric().link(near).is_cable() ? near < far : trouble == link::Trouble::no_carrier;
    faults.fail(is_near ? near : far);
}

}  // namespace yuba::net

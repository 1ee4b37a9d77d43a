#include "topology/channels.h"

#include <numeric>

namespace yuba::topology {
namespace {

constexpr Channels::Cost fastest_hop = 2;
constexpr Channels::Cost no_such_hop = Channels::Cost{1} << 40;
constexpr BitsPerSecond max_slowness = 1000;

}  // namespace

template <typename Visit>
void Channels::for_each_port(const Visit& visit) const {
    for (NodeId node = 0; node < fabric_.size(); node++) {
        for_each_arc(node, [&](const Arc& arc, const Link& link) { visit(arc.port, link); });
    }
}

Channels::Channels(Fabric fabric) : fabric_(std::move(fabric)), step_cost_(no_such_hop), leap_cost_(no_such_hop) {
    if (const std::optional<Shape>& shape = fabric_.shape()) {
        axis_order_.resize(shape->dimensions());
        std::iota(axis_order_.begin(), axis_order_.end(), 0);
        if (shape->is_tofu()) std::rotate(axis_order_.begin(), axis_order_.begin() + Shape::a, axis_order_.end());
        Rank next = 1;
        for (const uint8_t axis : axis_order_) {
            first_rank_[axis] = next;
            next += shape->axes()[axis].length;
        }
    }
    if (fabric_.is_bare_shape()) {
        step_cost_ = fastest_hop;
        bare_ports_ = fabric_.port_count(0);
        PortNumber number = 0;
        for (const auto [axis, direction] : fabric_.headings()) {
            if (direction <= 0) bare_port_along_[axis][0] = number;
            if (direction >= 0) bare_port_along_[axis][1] = number;
            number++;
        }
        return;
    }
    first_port_.push_back(0);
    for (NodeId node = 0; node < fabric_.size(); node++) {
        first_port_.push_back(first_port_.back() + fabric_.port_count(node));
    }
    ranks_.resize(count());
    weigh_by_speed();
    fabric_.shape() ? rank_by_shape() : rank_by_tree();
}

// Rounding keeps the noise in measured speeds from steering routes. An unknown speed counts as the slowest known.
void Channels::weigh_by_speed() {
    BitsPerSecond fastest = 1;
    BitsPerSecond slowest = UINT64_MAX;
    for_each_port([&](Port port, const Link&) {
        fastest = std::max(fastest, fabric_.speed(port));
        if (fabric_.speed(port) != 0) slowest = std::min(slowest, fabric_.speed(port));
    });
    costs_.resize(count());
    for_each_port([&](Port port, const Link& link) {
        const BitsPerSecond speed = fabric_.speed(port) != 0 ? fabric_.speed(port) : std::min(slowest, fastest);
        const auto slowness = static_cast<Cost>(std::min((fastest + speed / 2) / speed, max_slowness));
        costs_[index(port)] = link.is_cable() ? fastest_hop * slowness : slowness;
    });
}

void Channels::rank_by_shape() {
    const Shape& shape = *fabric_.shape();
    for (SwitchId id = 0; id < fabric_.switch_count(); id++) {
        const std::vector<Port> ports = fabric_.switch_ports(id);
        const auto is_in_line = [&](Port port) { return (port.node - ports[0].node) % shape.stride(0) == 0; };
        is_crossbar_.push_back(shape.has_crossbar() && std::ranges::all_of(ports, is_in_line));
    }
    Cost dearest_step = 0;
    for_each_port([&](Port port, const Link& link) {
        if (link.is_switch()) {
            if (is_crossbar_[link.switch_id]) step_cost_ = std::min(step_cost_, 2 * cost(port));
        } else if (const std::optional<Fabric::Heading> along = heading(port.node, link.peer.node)) {
            ranks_[index(port)] = rank_on_axis(port.node, *along);
            step_cost_ = std::min(step_cost_, cost(port));
            dearest_step = std::max(dearest_step, cost(port));
        } else {
            leap_cost_ = std::min(leap_cost_, cost(port));
        }
    });

    // A host has several cables for its one port on a switch, so bulk data should prefer them. A switch of under half
    // their speed is dearer than crossing the whole shape.
    const auto cables = static_cast<Cost>(std::max<size_t>(1, Fabric(shape).headings().size()));
    Cost span = 0;
    for (const Axis& axis : shape.axes()) span += axis.length;
    for_each_port([&](Port port, const Link& link) {
        if (!link.is_switch() || is_crossbar_[link.switch_id]) return;
        Cost& half = costs_[index(port)];
        half = half * cables + (half > dearest_step ? span * dearest_step : 0);
        leap_cost_ = std::min(leap_cost_, 2 * half);
    });
}

void Channels::rank_by_tree() {
    constexpr Rank unreached = UINT32_MAX;
    std::vector<Rank> order(vertex_count(), unreached);
    std::vector<Vertex> queue;
    const auto reach = [&](Vertex vertex) {
        if (order[vertex] != unreached) return;
        order[vertex] = static_cast<Rank>(queue.size());
        queue.push_back(vertex);
    };
    size_t done = 0;
    for (NodeId root = 0; root < fabric_.size(); root++) {
        for (reach(root); done < queue.size(); done++) {
            for_each_arc(queue[done], [&](const Arc& arc, const Link&) { reach(arc.head); });
        }
    }
    for_each_port([&](Port port, const Link& link) {
        const Rank depth = order[port.node];
        const bool is_up = order[arc(port, link).head] < depth;
        ranks_[index(port)] = is_up ? vertex_count() - depth : vertex_count() + depth;
        leap_cost_ = std::min(leap_cost_, link.is_switch() ? 2 * cost(port) : cost(port));
    });
}

std::optional<Fabric::Heading> Channels::heading(NodeId from, NodeId to) const {
    for (const uint8_t axis : axis_order_) {
        for (const int8_t direction : std::array<int8_t, 2>{+1, -1}) {
            if (fabric_.shape()->step(from, axis, direction) == to) return Fabric::Heading{axis, direction};
        }
    }
    return std::nullopt;
}

// The channel that wraps around is the last of its ring, so the turn after it is the dateline.
Channels::Rank Channels::rank_on_axis(NodeId node, Fabric::Heading heading) const {
    const Shape& shape = *fabric_.shape();
    const uint32_t length = shape.axes()[heading.axis].length;
    if (length == 2) return first_rank_[heading.axis];
    const uint32_t position = shape.position(node, heading.axis);
    return first_rank_[heading.axis] + (heading.direction > 0 ? position : length - 1 - position);
}

Channels::Rank Channels::rank(Port port) const {
    if (!fabric_.is_bare_shape()) return ranks_[index(port)];
    return port.number < fabric_.headings().size() ? rank_on_axis(port.node, fabric_.headings()[port.number]) : 0;
}

bool Channels::assign_networks(NodeId from, Path& path) const {
    unsigned network = 0;
    Rank last = 0;
    for (Hop& hop : path) {
        const Rank next = rank({from, hop.leaves_by});
        if (&hop != path.data()) network = network_after(network, last, next);
        if (network >= max_networks) return false;
        hop.network = static_cast<uint8_t>(network);
        last = next;
        from = hop.node;
    }
    return true;
}

Channels::Cost Channels::cost(Port port) const {
    if (!fabric_.is_bare_shape()) return costs_[index(port)];
    return port.number < fabric_.headings().size() ? fastest_hop : fastest_hop / 2;
}

Channels::Cost Channels::cost(NodeId from, const Hop& hop) const {
    const Port out{from, hop.leaves_by};
    return cost(out) + (fabric_.link(out).is_switch() ? cost({hop.node, hop.arrives_by}) : 0);
}

Channels::Cost Channels::cost(NodeId from, const Path& path) const {
    Cost sum = 0;
    for (const Hop& hop : path) {
        sum += cost(from, hop);
        from = hop.node;
    }
    return sum;
}

Channels::Cost Channels::least_cost(Vertex vertex, NodeId member, const Coordinates& goal) const {
    if (!fabric_.shape()) return 0;
    const bool on_switch = is_switch(vertex);
    if (on_switch && !fabric_.is_bare_shape() && !is_crossbar_[vertex - fabric_.size()]) return leap_cost_ / 2;
    const Shape& shape = *fabric_.shape();
    const Coordinates here = shape.coordinates(on_switch ? member : vertex);
    Cost halves = on_switch ? 1 : 2 * Cost{shape.distance(0, here[0], goal[0])};
    if (shape.has_crossbar()) halves = std::min<Cost>(halves, 2);
    for (size_t axis = 1; axis < shape.dimensions(); axis++) halves += 2 * shape.distance(axis, here[axis], goal[axis]);
    return std::min(halves * (step_cost_ / 2), leap_cost_);
}

std::optional<Hop> Channels::step(NodeId node, size_t axis, int direction, const Faults& faults) const {
    if (!fabric_.is_bare_shape()) {
        const std::optional<NodeId> next = fabric_.shape()->step(node, axis, direction);
        return next ? cable_hop(node, *next, faults) : std::nullopt;
    }
    const Port port{node, bare_port_along_[axis][direction > 0 ? 1 : 0]};
    const Link link = fabric_.link(port);
    if (!fabric_.works(port, link, faults)) return std::nullopt;
    return Hop{link.peer.node, port.number, link.peer.number};
}

std::optional<Hop> Channels::cable_hop(NodeId from, NodeId to, const Faults& faults) const {
    std::optional<Hop> best;
    for_each_arc(from, [&](const Arc& arc, const Link& link) {
        if (arc.head != to || !fabric_.works(arc.port, link, faults)) return;
        if (!best || cost(arc.port) < cost({from, best->leaves_by})) best = Hop{to, arc.port.number, link.peer.number};
    });
    return best;
}

std::vector<Hop> Channels::switch_hops(NodeId from, NodeId to, const Faults& faults) const {
    if (fabric_.switch_count() == 0) return {};
    const auto switch_arcs = [&](NodeId node) {
        std::vector<Arc> arcs;
        for_each_working_arc(node, faults, [&](const Arc& arc) {
            if (is_switch(arc.head)) arcs.push_back(arc);
        });
        std::ranges::sort(arcs, {}, [&](const Arc& arc) { return std::pair(cost(arc.port), arc.port); });
        return arcs;
    };
    std::vector<Hop> hops;
    std::vector<Arc> arrivals = switch_arcs(to);
    for (const Arc& out : switch_arcs(from)) {
        const auto in = std::ranges::find(arrivals, out.head, &Arc::head);
        if (in == arrivals.end()) continue;
        hops.push_back({to, out.port.number, in->port.number});
        arrivals.erase(in);
    }
    std::ranges::sort(hops, {}, [&](const Hop& hop) { return std::pair(cost(from, hop), hop.leaves_by); });
    return hops;
}

std::optional<Hop> Channels::direct_hop(NodeId from, NodeId to, const Faults& faults) const {
    const std::optional<Hop> cable = cable_hop(from, to, faults);
    const std::vector<Hop> across = switch_hops(from, to, faults);
    if (across.empty() || (cable && cost(from, *cable) <= cost(from, across[0]))) return cable;
    return across[0];
}

}  // namespace yuba::topology

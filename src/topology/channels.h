#pragma once

#include <optional>
#include <vector>

#include "topology/fabric.h"
#include "topology/router.h"

namespace yuba::topology {

// A channel is the way out of a port. This gives each its cost and its rank, from the fault-free fabric alone.
//
// On a shape, ranks rise along dimension order: switches first, then axis by axis (A, B, C, X, Y, Z on Tofu), and
// within an axis in the direction of travel. Elsewhere they rise towards the root of a breadth-first tree and then
// away from it, as in up*/down* routing. Either way the usual paths seldom need another virtual network.
class Channels {
public:
    using Rank = uint32_t;
    using Cost = int64_t;
    // For searches, a switch is a vertex of its own. Switches follow the nodes.
    using Vertex = uint32_t;

    // A cable, or half a hop across a switch.
    struct Arc {
        Vertex head;
        Port port;  // the one it leaves by or, out of a switch, arrives by
        Port link;  // the same for both directions
    };

    explicit Channels(Fabric fabric);

    [[nodiscard]] const Fabric& fabric() const { return fabric_; }
    // Numbers the ports densely.
    [[nodiscard]] size_t index(Port port) const {
        return (first_port_.empty() ? size_t{port.node} * bare_ports_ : first_port_[port.node]) + port.number;
    }
    [[nodiscard]] size_t count() const { return index({fabric_.size(), 0}); }

    [[nodiscard]] Rank rank(Port port) const;
    // The whole rule against deadlock.
    static unsigned network_after(unsigned network, Rank from, Rank to) { return to > from ? network : network + 1; }
    // False if there are too few networks.
    bool assign_networks(NodeId from, Path& path) const;

    // Of one arc. A fastest cable costs 2, and a fastest switch 1 on the way in and 1 on the way out.
    [[nodiscard]] Cost cost(Port port) const;
    [[nodiscard]] Cost cost(NodeId from, const Path& path) const;
    [[nodiscard]] Cost cheapest_hop_cost() const { return std::min(step_cost_, leap_cost_); }
    // A consistent lower bound on the cost from `vertex` to `goal`. For a switch, `member` is any node on it.
    [[nodiscard]] Cost least_cost(Vertex vertex, NodeId member, const Coordinates& goal) const;

    // The axes of the shape, in dimension order.
    [[nodiscard]] std::span<const uint8_t> axis_order() const { return axis_order_; }
    // The cheapest working cable to a neighbour in the shape.
    [[nodiscard]] std::optional<Hop> step(NodeId node, size_t axis, int direction, const Faults& faults) const;
    // The working hops between two nodes across switches, no two by the same port, the cheapest first.
    [[nodiscard]] std::vector<Hop> switch_hops(NodeId from, NodeId to, const Faults& faults) const;
    // The cheapest working hop of any kind.
    [[nodiscard]] std::optional<Hop> direct_hop(NodeId from, NodeId to, const Faults& faults) const;

    [[nodiscard]] bool is_switch(Vertex vertex) const { return vertex >= fabric_.size(); }
    [[nodiscard]] Vertex vertex_count() const { return fabric_.size() + fabric_.switch_count(); }
    // The arc out of a port, which must be joined to something.
    [[nodiscard]] Arc arc(Port port, const Link& link) const {
        if (link.is_switch()) return {fabric_.size() + link.switch_id, port, port};
        return {link.peer.node, port, std::min(port, link.peer)};
    }
    template <typename Visit>
    void for_each_working_arc(Vertex tail, const Faults& faults, const Visit& visit) const {
        for_each_arc(tail, [&](const Arc& arc, const Link& link) {
            if (fabric_.works(arc.port, link, faults)) visit(arc);
        });
    }

private:
    template <typename Visit>
    void for_each_arc(Vertex tail, const Visit& visit) const {
        if (is_switch(tail)) {
            const Link link{.kind = Link::Kind::to_switch, .switch_id = tail - fabric_.size()};
            for (const Port port : fabric_.switch_ports(link.switch_id)) visit(Arc{port.node, port, port}, link);
            return;
        }
        const PortNumber ports = fabric_.port_count(tail);
        for (Port port{tail, 0}; port.number < ports; port.number++) {
            const Link link = fabric_.link(port);
            if (link.kind != Link::Kind::none) visit(arc(port, link), link);
        }
    }
    template <typename Visit>
    void for_each_port(const Visit& visit) const;

    [[nodiscard]] Rank rank_on_axis(NodeId node, Fabric::Heading heading) const;
    [[nodiscard]] std::optional<Fabric::Heading> heading(NodeId from, NodeId to) const;
    [[nodiscard]] std::optional<Hop> cable_hop(NodeId from, NodeId to, const Faults& faults) const;
    [[nodiscard]] Cost cost(NodeId from, const Hop& hop) const;
    void weigh_by_speed();
    void rank_by_shape();
    void rank_by_tree();

    Fabric fabric_;
    std::vector<uint8_t> axis_order_;
    std::array<Rank, max_axes> first_rank_{};
    // The cheapest hop that the shape has a place for, and the cheapest other one.
    Cost step_cost_;
    Cost leap_cost_;

    // For a bare shape.
    PortNumber bare_ports_ = 0;
    std::array<std::array<PortNumber, 2>, max_axes> bare_port_along_{};
    // For any other fabric.
    std::vector<uint32_t> first_port_;
    std::vector<Rank> ranks_;
    std::vector<Cost> costs_;
    std::vector<bool> is_crossbar_;
};

}  // namespace yuba::topology

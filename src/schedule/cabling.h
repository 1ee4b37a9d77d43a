#pragma once

#include <span>

#include "schedule/call.h"
#include "schedule/lattice.h"
#include "schedule/network.h"
#include "topology/wiring.h"

namespace yuba::schedule {

// How the nodes of a Network are joined. Only the two speeds depend on the speeds that the fabric states.
class Cabling {
public:
    Cabling(const topology::Fabric* fabric, std::span<const Site> sites, const topology::Faults& faults);

    [[nodiscard]] int size() const { return static_cast<int>(hosts_.size()); }
    // The working cables. Of the nodes on one host, the first has them all.
    [[nodiscard]] const topology::Graph& cables() const { return cables_; }
    [[nodiscard]] int most_cables() const { return most_cables_; }
    // The sets of nodes that cables hold together, such as chassis, each from its centre outward.
    [[nodiscard]] const std::vector<std::vector<int>>& groups() const { return groups_; }
    [[nodiscard]] bool is_one_group() const { return groups_.size() == 1; }
    // Whether no working cable leads to a host that has no node here.
    [[nodiscard]] bool has_all_cables() const { return has_all_cables_; }

    // All nodes, each cabled to the one before where that is easy.
    [[nodiscard]] const std::vector<int>& tour(Order order) const {
        return order == Order::ranks ? in_node_order_.nodes() : tour_;
    }
    // It has the fabric's axes if the nodes fill a box, and otherwise one axis in the fabric's order.
    [[nodiscard]] const Lattice& lattice(Order order) const {
        return order == Order::ranks ? in_node_order_ : lattice_;
    }

    // The first node on the same host.
    [[nodiscard]] int host_of(int node) const { return hosts_[node]; }
    [[nodiscard]] bool share_a_switch(int one, int other) const;
    // By cables alone, roughly, for two nodes that no cable joins.
    [[nodiscard]] unsigned hops_between(int one, int other) const;
    // Of the slowest node, or 0 where that is not known.
    [[nodiscard]] topology::BitsPerSecond cable_speed() const { return cable_speed_; }
    [[nodiscard]] topology::BitsPerSecond switch_speed() const { return switch_speed_; }
    // Whether all hosts could also reach each other by cables, through relays.
    [[nodiscard]] bool has_relayed_ways() const { return has_relayed_ways_; }

private:
    void follow_ports(const topology::Faults& faults);
    void find_groups();
    void find_tour(const std::vector<int>& in_fabric_order);

    const topology::Fabric* fabric_;
    std::span<const Site> sites_;
    std::vector<int> hosts_;
    topology::Graph cables_;
    std::vector<std::vector<topology::SwitchId>> switches_;
    int most_cables_ = 0;
    bool has_all_cables_ = true;
    topology::BitsPerSecond cable_speed_ = 0;
    topology::BitsPerSecond switch_speed_ = 0;
    std::vector<std::vector<int>> groups_;
    unsigned radius_ = 0;
    bool has_relayed_ways_ = false;
    std::vector<int> tour_;
    Lattice in_node_order_;
    Lattice lattice_;
};

}  // namespace yuba::schedule

#include "schedule/cabling.h"

#include <set>
#include <unordered_map>

namespace yuba::schedule {
namespace {

using topology::BitsPerSecond;
using topology::NodeId;
using topology::Vertex;

void keep_slower(BitsPerSecond& slowest, BitsPerSecond speed) {
    if (speed != 0 && (slowest == 0 || speed < slowest)) slowest = speed;
}

// The fastest axis is that of the nodes on one host.
std::vector<int> lengths_of_box(const topology::Fabric* fabric, std::span<const Site> sites,
                                const std::vector<int>& hosts) {
    const auto size = static_cast<int>(sites.size());
    std::unordered_map<int, int> nodes_on;
    for (const int host : hosts) ++nodes_on[host];
    const int on_each = nodes_on[0];
    if (std::ranges::any_of(nodes_on, [&](const auto& host) { return host.second != on_each; })) return {size};

    std::vector<int> without_shape = {on_each, size / on_each};
    const auto is_outside = [](const Site& site) { return !site.node; };
    if (fabric == nullptr || !fabric->shape() || std::ranges::any_of(sites, is_outside)) return without_shape;
    const topology::Shape& shape = *fabric->shape();
    std::vector<int> lengths = {on_each};
    int64_t volume = on_each;
    for (size_t axis = shape.dimensions(); axis-- > 0;) {
        std::set<uint32_t> positions;
        for (const Site& site : sites) positions.insert(shape.position(site.node.value_or(0), axis));
        lengths.push_back(static_cast<int>(positions.size()));
        volume *= lengths.back();
    }
    return volume == size ? lengths : without_shape;
}

}  // namespace

Cabling::Cabling(const topology::Fabric* fabric, std::span<const Site> sites, const topology::Faults& faults)
    : fabric_(fabric),
      sites_(sites),
      cables_(sites.size()),
      switches_(sites.size()),
      in_node_order_(static_cast<int>(sites.size())),
      lattice_(in_node_order_) {
    std::unordered_map<uint64_t, int> first_on;
    for (const Site& site : sites) hosts_.push_back(first_on.try_emplace(site.host, size()).first->second);
    if (fabric != nullptr) follow_ports(faults);

    std::vector<int> in_fabric_order = in_node_order_.nodes();
    std::ranges::stable_sort(in_fabric_order, {},
                             [&](int node) { return std::pair(sites[node].node.value_or(UINT32_MAX), hosts_[node]); });
    lattice_ = Lattice(lengths_of_box(fabric, sites, hosts_), in_fabric_order);
    find_tour(in_fabric_order);
    find_groups();
    const size_t groups_of_hosts = groups_.size() - (sites.size() - first_on.size());
    has_relayed_ways_ = fabric != nullptr && (fabric->shape() || groups_of_hosts == 1);
}

void Cabling::follow_ports(const topology::Faults& faults) {
    std::unordered_map<NodeId, int> first_at;
    for (int node = 0; node < size(); ++node) {
        if (const std::optional<NodeId> site = sites_[node].node) first_at.try_emplace(*site, node);
    }
    for (int node = 0; node < size(); ++node) {
        const std::optional<NodeId> site = sites_[node].node;
        if (!site) continue;
        BitsPerSecond fastest_switch = 0;
        for (topology::Port port{*site, 0}; port.number < fabric_->port_count(*site); ++port.number) {
            const topology::Link link = fabric_->link(port);
            if (!fabric_->works(port, link, faults)) continue;
            if (link.is_switch()) {
                switches_[node].push_back(link.switch_id);
                fastest_switch = std::max(fastest_switch, fabric_->speed(port));
            } else if (link.is_cable() && first_at[*site] == node) {
                keep_slower(cable_speed_, fabric_->speed(port));
                const auto far = first_at.find(link.peer.node);
                has_all_cables_ &= far != first_at.end();
                if (far != first_at.end() && !cables_.joins(node, far->second)) cables_.join(node, far->second);
            }
        }
        keep_slower(switch_speed_, fastest_switch);
        most_cables_ = std::max(most_cables_, static_cast<int>(cables_.neighbours(node).size()));
    }
}

// Depth first, always to the neighbour that has the fewest ways on, so that few nodes are left stranded.
void Cabling::find_tour(const std::vector<int>& in_fabric_order) {
    std::vector<bool> is_visited(size());
    const auto ways_on = [&](Vertex node) {
        if (is_visited[node]) return PTRDIFF_MAX;
        return std::ranges::count_if(cables_.neighbours(node), [&](Vertex next) { return !is_visited[next]; });
    };
    for (const int start : in_fabric_order) {
        for (std::vector<Vertex> trail = {static_cast<Vertex>(start)}; !trail.empty();) {
            if (!is_visited[trail.back()]) tour_.push_back(static_cast<int>(trail.back()));
            is_visited[trail.back()] = true;
            const std::span<const Vertex> neighbours = cables_.neighbours(trail.back());
            const auto next = std::ranges::min_element(neighbours, {}, ways_on);
            if (next == neighbours.end() || is_visited[*next]) {
                trail.pop_back();
            } else {
                trail.push_back(*next);
            }
        }
    }
}

// A group's centre is the node whose greatest distance to a few far corners is least.
void Cabling::find_groups() {
    constexpr int corners = 4;
    std::vector<uint32_t> distances(size(), topology::unreachable);
    std::vector<uint32_t> to_farthest(size());
    std::vector<uint32_t> to_nearest(size(), topology::unreachable);
    for (const int start : tour_) {
        if (distances[start] != topology::unreachable) continue;
        std::vector<Vertex> members = cables_.spread(start, distances);
        const auto spread_from = [&](Vertex from) {
            for (const Vertex member : members) distances[member] = topology::unreachable;
            members = cables_.spread(from, distances);
        };
        Vertex corner = members.back();
        for (int count = 0; count < corners; ++count) {
            spread_from(corner);
            for (const Vertex member : members) {
                to_farthest[member] = std::max(to_farthest[member], distances[member]);
                to_nearest[member] = std::min(to_nearest[member], distances[member]);
            }
            corner = std::ranges::max(members, {}, [&](Vertex member) { return to_nearest[member]; });
        }
        spread_from(std::ranges::min(members, {}, [&](Vertex member) { return to_farthest[member]; }));
        radius_ = std::max(radius_, distances[members.back()]);
        groups_.emplace_back(members.begin(), members.end());
    }
}

bool Cabling::share_a_switch(int one, int other) const {
    // Hosts outside the fabric meet on the plain network.
    if (fabric_ == nullptr || !sites_[one].node || !sites_[other].node) return true;
    return std::ranges::find_first_of(switches_[one], switches_[other]) != switches_[one].end();
}

unsigned Cabling::hops_between(int one, int other) const {
    const bool has_shape = fabric_ != nullptr && fabric_->shape();
    const NodeId from = sites_[one].node.value_or(0);
    const NodeId to = sites_[other].node.value_or(0);
    return std::max(2U, has_shape ? fabric_->shape()->distance(from, to) : (radius_ + 1) / 2);
}

}  // namespace yuba::schedule

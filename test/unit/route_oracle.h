#pragma once

#include <set>
#include <tuple>

#include "fabrics.h"
#include "topology/router.h"

// Slow, plain answers to compare the router with.
namespace yuba::test {

inline bool is_up(const topology::Fabric& fabric, const topology::Faults& faults, topology::Port port) {
    const topology::Link link = fabric.link(port);
    const topology::Port far = link.is_cable() ? link.peer : port;
    return !faults.has(port) && !faults.has(port.node) && !faults.has(far) && !faults.has(far.node);
}

// A path follows working links without a loop, and its networks start at 0 and rise by at most one a hop.
inline testing::AssertionResult is_valid(const topology::Fabric& fabric, const topology::Faults& faults,
                                         topology::NodeId from, topology::NodeId to, const topology::Path& path) {
    std::vector<topology::NodeId> nodes = {from};
    unsigned network = 0;
    for (const topology::Hop& hop : path) {
        const topology::Port out{nodes.back(), hop.leaves_by};
        const topology::Port in{hop.node, hop.arrives_by};
        const topology::Link link = fabric.link(out);
        const bool is_joined = link.is_cable() ? link.peer == in : link.is_switch() && fabric.link(in) == link;
        const unsigned rise = hop.network - network;
        if (!is_joined || !is_up(fabric, faults, out) || !is_up(fabric, faults, in) ||
            rise > (nodes.size() == 1 ? 0 : 1) || hop.network >= topology::max_networks) {
            return testing::AssertionFailure() << "hop " << nodes.size() << " from " << from << " to " << to;
        }
        network = hop.network;
        nodes.push_back(hop.node);
    }
    if (nodes.back() != to) return testing::AssertionFailure() << "it ends at " << nodes.back() << ", not " << to;
    std::ranges::sort(nodes);
    if (std::ranges::adjacent_find(nodes) != nodes.end()) return testing::AssertionFailure() << "it has a loop";
    return testing::AssertionSuccess();
}

// A flow network in which a cable is 2 long, and a link to a switch 1.
class Flows {
public:
    static constexpr int unreachable = 1'000'000;

    Flows(const topology::Fabric& fabric, const topology::Faults& faults)
        : vertices_(fabric.size() + fabric.switch_count()) {
        for (const topology::Port port : ports_of(fabric)) {
            if (!is_up(fabric, faults, port)) continue;
            const topology::Link link = fabric.link(port);
            const size_t far = link.is_cable() ? link.peer.node : fabric.size() + link.switch_id;
            add_arc(port.node, far, link.is_cable() ? 2 : 1);
            if (link.is_switch()) add_arc(far, port.node, 1);
        }
    }

    // Bellman and Ford's way.
    std::vector<int> distances(size_t from) {
        std::vector<int> distance(vertices_, unreachable);
        last_arc_.resize(vertices_);
        distance[from] = 0;
        for (bool changed = true; std::exchange(changed, false);) {
            for (size_t index = 0; index < arcs_.size(); index++) {
                const auto [tail, head, length, is_open] = arcs_[index];
                if (!is_open || distance[tail] == unreachable || distance[tail] + length >= distance[head]) continue;
                distance[head] = distance[tail] + length;
                last_arc_[head] = index;
                changed = true;
            }
        }
        return distance;
    }

    // The most link-disjoint paths, and their least total of hops.
    std::pair<size_t, size_t> disjoint(size_t from, size_t to) && {
        size_t count = 0;
        int total = 0;
        for (int length = 0; (length = distances(from)[to]) != unreachable; count++) {
            total += length;
            for (size_t vertex = to; vertex != from; vertex = arcs_[last_arc_[vertex]].tail) {
                arcs_[last_arc_[vertex]].is_open = false;
                arcs_[last_arc_[vertex] ^ 1].is_open = true;
            }
        }
        return {count, total / 2};
    }

private:
    struct Arc {
        size_t tail;
        size_t head;
        int length;
        bool is_open;
    };

    void add_arc(size_t tail, size_t head, int length) {
        arcs_.push_back({tail, head, length, true});
        arcs_.push_back({head, tail, -length, false});
    }

    size_t vertices_;
    std::vector<Arc> arcs_;
    std::vector<size_t> last_arc_;
};

// Who waits for whom, over any number of paths.
class Waits {
public:
    void add(topology::NodeId from, const topology::Path& path, bool with_networks = true) {
        uint64_t held = 0;
        for (const topology::Hop& hop : path) {
            const uint64_t wanted = uint64_t{from} << 16 | hop.leaves_by << 8 | (with_networks ? hop.network : 0);
            if (&hop != path.data()) waits_.emplace(held, wanted);
            held = wanted;
            from = hop.node;
        }
    }

    // Drains the channels that wait for none, until no more can be.
    [[nodiscard]] bool can_deadlock() const {
        std::set<std::pair<uint64_t, uint64_t>> left = waits_;
        for (size_t before = 0; std::exchange(before, left.size()) != left.size();) {
            std::erase_if(left, [&](const auto& wait) {
                const auto next = left.lower_bound({wait.second, 0});
                return next == left.end() || next->first != wait.second;
            });
        }
        return !left.empty();
    }

private:
    std::set<std::pair<uint64_t, uint64_t>> waits_;
};

}  // namespace yuba::test

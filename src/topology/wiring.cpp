#include "topology/wiring.h"

#include <queue>
#include <tuple>

namespace yuba::topology {

std::vector<Vertex> Graph::vertices() const {
    std::vector<Vertex> all;
    for (Vertex vertex = 0; vertex < size(); ++vertex) {
        if (has(vertex)) all.push_back(vertex);
    }
    return all;
}

std::vector<Vertex> Graph::spread(Vertex from, std::vector<uint32_t>& distances) const {
    std::vector<Vertex> found = {from};
    distances[from] = 0;
    for (size_t next = 0; next < found.size(); ++next) {
        const Vertex vertex = found[next];
        for (const Vertex neighbour : neighbours(vertex)) {
            if (distances[neighbour] != unreachable) continue;
            distances[neighbour] = distances[vertex] + 1;
            found.push_back(neighbour);
        }
    }
    return found;
}

void Graph::join(Vertex one, Vertex other) {
    neighbours_[one].push_back(other);
    neighbours_[other].push_back(one);
}

void Graph::cut(Vertex one, Vertex other) {
    std::erase(neighbours_[one], other);
    std::erase(neighbours_[other], one);
}

void Graph::remove(Vertex vertex) {
    for (const Vertex neighbour : neighbours_[vertex]) std::erase(neighbours_[neighbour], vertex);
    neighbours_[vertex].clear();
    present_[vertex] = false;
}

void Graph::keep_only(std::span<const Vertex> kept) {
    std::vector<bool> is_kept(size());
    for (const Vertex vertex : kept) is_kept[vertex] = true;
    for (Vertex vertex = 0; vertex < size(); ++vertex) {
        if (!is_kept[vertex]) remove(vertex);
    }
}

Wiring::Wiring(const Fabric& fabric, const Faults& faults)
    : fabric_(fabric),
      graph_(fabric.size() + fabric.switch_count()),
      coordinates_bound_distance_(fabric.is_bare_shape() && fabric.switch_count() == 0),
      reached_(graph_.size(), unreachable) {
    for (NodeId node = 0; node < fabric.size(); ++node) {
        graph_.present_[node] = fabric.works(node, faults);
        if (graph_.has(node)) graph_.neighbours_[node] = fabric.cabled_neighbours(node, faults);
    }
    for (SwitchId id = 0; id < fabric.switch_count(); ++id) {
        for (const Port port : fabric.switch_ports(id)) {
            if (fabric.works(port, faults)) graph_.join(port.node, fabric.size() + id);
        }
    }
}

std::vector<NodeId> Wiring::largest_part() const {
    std::vector<NodeId> largest;
    std::vector<uint32_t> distances(graph_.size(), unreachable);
    for (NodeId node = 0; node < fabric_.size(); ++node) {
        if (!graph_.has(node) || distances[node] != unreachable) continue;
        std::vector<Vertex> part = graph_.spread(node, distances);
        std::erase_if(part, [&](Vertex vertex) { return vertex >= fabric_.size(); });
        if (part.size() > largest.size()) largest = std::move(part);
    }
    std::ranges::sort(largest);
    return largest;
}

Graph Wiring::cables_among(std::span<const NodeId> nodes) const {
    Graph cables = graph_;
    cables.keep_only(nodes);
    return cables;
}

// An A* search, which follows the deepest of equally good leads.
uint32_t Wiring::distance(NodeId from, NodeId to) {
    if (graph_.joins(from, to)) return 1;
    using Lead = std::tuple<uint32_t, uint32_t, Vertex>;  // the least cables in all, the least still to go, the end
    std::priority_queue<Lead, std::vector<Lead>, std::greater<>> leads;
    std::vector<Vertex> touched;
    const auto reach = [&](Vertex vertex, uint32_t cables) {
        if (cables >= reached_[vertex]) return;
        reached_[vertex] = cables;
        touched.push_back(vertex);
        const uint32_t to_go = coordinates_bound_distance_ ? fabric_.shape()->distance(vertex, to) : vertex != to;
        leads.emplace(cables + to_go, to_go, vertex);
    };
    for (reach(from, 0); !leads.empty() && std::get<2>(leads.top()) != to;) {
        const Vertex vertex = std::get<2>(leads.top());
        leads.pop();
        for (const Vertex neighbour : graph_.neighbours(vertex)) reach(neighbour, reached_[vertex] + 1);
    }
    searched_ += touched.size();
    const uint32_t cables = reached_[to];
    for (const Vertex vertex : touched) reached_[vertex] = unreachable;
    return cables;
}

DistanceTable Wiring::distances_among(std::span<const NodeId> nodes) const {
    constexpr uint32_t very_far = 4096;
    constexpr NodeId most_to_search = 4096;  // in a larger shape a few faults hardly change a distance
    const bool by_coordinates = coordinates_bound_distance_ && fabric_.size() > most_to_search;
    DistanceTable table(nodes.size());
    std::vector<uint32_t> distances;
    for (size_t from = 0; from < nodes.size(); ++from) {
        if (!by_coordinates) {
            distances.assign(graph_.size(), unreachable);
            graph_.spread(nodes[from], distances);
        }
        for (size_t to = 0; to < nodes.size(); ++to) {
            const uint32_t cables =
                by_coordinates ? fabric_.shape()->distance(nodes[from], nodes[to]) : distances[nodes[to]];
            table.at(from, to) = static_cast<uint16_t>(std::min(cables, very_far));
        }
    }
    return table;
}

}  // namespace yuba::topology

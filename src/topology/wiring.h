#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace yuba::topology {

using Vertex = uint32_t;

inline constexpr uint32_t unreachable = UINT32_MAX;  // as a distance

// An undirected graph whose vertices keep their numbers when others are removed.
class Graph {
public:
    explicit Graph(size_t size) : neighbours_(size), present_(size, true) {}

    [[nodiscard]] Vertex size() const { return static_cast<Vertex>(neighbours_.size()); }
    [[nodiscard]] bool has(Vertex vertex) const { return present_[vertex]; }
    [[nodiscard]] std::vector<Vertex> vertices() const;
    [[nodiscard]] std::span<const Vertex> neighbours(Vertex vertex) const { return neighbours_[vertex]; }
    [[nodiscard]] bool joins(Vertex one, Vertex other) const {
        return std::ranges::find(neighbours_[one], other) != neighbours_[one].end();
    }
    // Sets the distance of all that `from` reaches, which must be `unreachable` before. Returns them.
    std::vector<Vertex> spread(Vertex from, std::vector<uint32_t>& distances) const;

    void join(Vertex one, Vertex other);
    void cut(Vertex one, Vertex other);
    void remove(Vertex vertex);
    void keep_only(std::span<const Vertex> kept);

private:
    friend class Wiring;

    std::vector<std::vector<Vertex>> neighbours_;
    std::vector<bool> present_;
};

// How many cables lie between each two of some nodes.
class DistanceTable {
public:
    explicit DistanceTable(size_t size) : size_(size), cables_(size * size) {}

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] uint16_t at(size_t from, size_t to) const { return cables_[from * size_ + to]; }
    uint16_t& at(size_t from, size_t to) { return cables_[from * size_ + to]; }

private:
    size_t size_;
    std::vector<uint16_t> cables_;
};

// What works of a fabric. A switch is a vertex too, numbered after the nodes, so crossing one takes two cables.
class Wiring {
public:
    Wiring(const Fabric& fabric, const Faults& faults);

    // The most nodes that all reach each other.
    [[nodiscard]] std::vector<NodeId> largest_part() const;
    // These nodes and the direct cables between them.
    [[nodiscard]] Graph cables_among(std::span<const NodeId> nodes) const;

    [[nodiscard]] uint32_t distance(NodeId from, NodeId to);
    // How many vertices all those calls have looked at.
    [[nodiscard]] uint64_t searched() const { return searched_; }
    // Nodes that do not reach each other count as very far apart.
    [[nodiscard]] DistanceTable distances_among(std::span<const NodeId> nodes) const;

private:
    Fabric fabric_;
    Graph graph_;
    bool coordinates_bound_distance_;
    std::vector<uint32_t> reached_;  // all `unreachable` between calls of distance
    uint64_t searched_ = 0;
};

}  // namespace yuba::topology

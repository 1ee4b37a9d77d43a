#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "topology/shape.h"

namespace yuba::topology {

struct Port {
    NodeId node = 0;
    PortNumber number = 0;

    auto operator<=>(const Port&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Failed nodes and ports. A cable is down in both directions once either of its ports has failed.
class Faults {
public:
    void fail(NodeId node) { insert(nodes_, node); }
    void fail(Port port) { insert(ports_, port); }
    void mend(NodeId node) { std::erase(nodes_, node); }
    void mend(Port port) { std::erase(ports_, port); }

    [[nodiscard]] bool has(NodeId node) const { return std::binary_search(nodes_.begin(), nodes_.end(), node); }
    [[nodiscard]] bool has(Port port) const { return std::binary_search(ports_.begin(), ports_.end(), port); }
    [[nodiscard]] bool empty() const { return nodes_.empty() && ports_.empty(); }
    // Both are sorted.
    [[nodiscard]] std::span<const NodeId> nodes() const { return nodes_; }
    [[nodiscard]] std::span<const Port> ports() const { return ports_; }

    bool operator==(const Faults&) const = default;

private:
    template <typename Part>
    static void insert(std::vector<Part>& parts, Part part) {
        const auto place = std::lower_bound(parts.begin(), parts.end(), part);
        if (place == parts.end() || *place != part) parts.insert(place, part);
    }

    std::vector<NodeId> nodes_;
    std::vector<Port> ports_;
};

}  // namespace yuba::topology

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "topology/fabric.h"

namespace yuba::topology {

inline constexpr unsigned max_networks = 16;

// From one host to the next, over a cable or across a switch.
struct Hop {
    NodeId node = 0;            // where the hop ends
    PortNumber leaves_by = 0;   // a port of the node before
    PortNumber arrives_by = 0;  // a port of `node`
    uint8_t network = 0;        // the virtual network: 0 on a first hop, never falling, and below max_networks

    bool operator==(const Hop&) const = default;
};

// Visits no node twice. The source is not listed, so the path from a node to itself is empty.
using Path = std::vector<Hop>;

class Channels;

// Finds paths. Any mix of the paths that it returns is free of deadlock, whatever faults each was asked with: the
// channels have one fixed order, and a path moves up one virtual network at each turn that does not rise in it.
//
// Making one takes time in proportion to the links that the fabric lists. Any threads may then share it.
class Router {
public:
    explicit Router(const Fabric& fabric);

    [[nodiscard]] const Fabric& fabric() const;
    [[nodiscard]] const Channels& channels() const { return *channels_; }

    // The path for bulk data: dimension order on a shape, through the nearest via point that the faults leave on
    // Tofu, and otherwise the shortest, where slow links count as long. None if either end has failed or is cut off.
    [[nodiscard]] std::optional<Path> route(NodeId from, NodeId to, const Faults& faults = {}) const;

    // The route, and then those of Tofu's other via points that give a distinct, working path without a loop.
    [[nodiscard]] std::vector<Path> all_routes(NodeId from, NodeId to, const Faults& faults = {}) const;

    // As many paths as can be had that share no cable and no switch port, with the least total length. The route is
    // the first unless that would cost a path. One hop across each switch that the two share is always among them.
    [[nodiscard]] std::vector<Path> disjoint_paths(NodeId from, NodeId to, const Faults& faults = {}) const;

    // Calls `visit` with the route to every other node that has one. Much quicker than asking for each.
    void for_each_route(NodeId from, const Faults& faults, const std::function<void(const Path&)>& visit) const;

private:
    std::shared_ptr<const Channels> channels_;
};

}  // namespace yuba::topology

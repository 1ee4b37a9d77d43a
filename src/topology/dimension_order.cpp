#include "topology/dimension_order.h"

#include <tuple>
#include <utility>

namespace yuba::topology {
namespace {

// Builds a path leg by leg.
class Walk {
public:
    Walk(const Channels& channels, const Faults& faults, NodeId from, size_t hops)
        : channels_(channels), shape_(*channels.fabric().shape()), faults_(faults), from_(from), node_(from) {
        position_ = shape_.coordinates(from);
        path_.reserve(hops);
    }

    // False if a fault is in the way.
    bool go_to(const Coordinates& goal) {
        return std::ranges::all_of(channels_.axis_order(), [&](size_t axis) { return go_along(axis, goal[axis]); });
    }

    [[nodiscard]] bool has_loop() const {
        return std::ranges::any_of(path_, [&](const Hop& hop) {
            return hop.node == from_ || std::ranges::count(path_, hop.node, &Hop::node) > 1;
        });
    }

    Path& path() { return path_; }

private:
    bool go_along(size_t axis, uint32_t goal) {
        const uint32_t start = std::exchange(position_[axis], goal);
        if (start == goal) return true;
        const uint32_t steps = shape_.distance(axis, start, goal);
        if (axis == Shape::x && shape_.has_crossbar() && steps > 1 && cross(steps)) return true;

        const auto [length, wraps] = shape_.axes()[axis];
        bool forward = wraps ? (start + steps) % length == goal : goal > start;
        // Half way round a ring, neighbours go opposite ways, which loads both directions alike.
        if (wraps && 2 * steps == length) forward = start % 2 == 0;
        for (uint32_t step = 0; step < steps; step++) {
            const std::optional<Hop> hop = channels_.step(node_, axis, forward ? +1 : -1, faults_);
            if (!hop) return false;
            take(*hop);
        }
        return true;
    }

    bool cross(uint32_t steps) {
        const NodeId landing = shape_.node_at(position_);
        const std::optional<Hop> hop = channels_.direct_hop(node_, landing, faults_);
        if (!hop || channels_.cost(node_, Path{*hop}) > steps * channels_.cheapest_hop_cost()) return false;
        take(*hop);
        return true;
    }

    void take(const Hop& hop) {
        path_.push_back(hop);
        node_ = hop.node;
    }

    const Channels& channels_;
    const Shape& shape_;
    const Faults& faults_;
    NodeId from_;
    NodeId node_;
    Coordinates position_;
    Path path_;
};

}  // namespace

std::vector<Path> dimension_order_paths(const Channels& channels, NodeId from, NodeId to, const Faults& faults,
                                        size_t wanted) {
    const Shape& shape = *channels.fabric().shape();
    std::vector<Path> paths;
    // Dimension order on Tofu is ABC and then XYZ, so a path through a via point is two legs of it.
    const auto try_through = [&](NodeId turn) {
        Walk walk(channels, faults, from, shape.distance(from, turn) + (turn == to ? 0 : shape.distance(turn, to)));
        if (!walk.go_to(shape.coordinates(turn))) return;
        if (turn != to) {
            const bool one_group = from / Shape::group_size == to / Shape::group_size;
            if (!walk.go_to(shape.coordinates(to)) || (one_group && walk.has_loop())) return;
        }
        if (channels.assign_networks(from, walk.path()) && std::ranges::count(paths, walk.path()) == 0) {
            paths.push_back(std::move(walk.path()));
        }
    };
    try_through(to);
    if (!shape.is_tofu() || paths.size() == wanted) return paths;

    // Counting from the target's own via point spreads the detours around a fault.
    const NodeId group = to - to % Shape::group_size;
    std::array<std::tuple<uint32_t, NodeId, NodeId>, Shape::group_size - 1> turns;
    for (NodeId offset = 1; offset < Shape::group_size; offset++) {
        const NodeId turn = group + (to + offset) % Shape::group_size;
        turns[offset - 1] = {shape.distance(from, turn) + shape.distance(turn, to), offset, turn};
    }
    std::ranges::sort(turns);
    for (const auto& [length, offset, turn] : turns) {
        if (paths.size() < wanted) try_through(turn);
    }
    return paths;
}

}  // namespace yuba::topology

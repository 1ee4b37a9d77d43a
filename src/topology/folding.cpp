#include "topology/folding.h"

#include <bitset>
#include <map>

#include "topology/ring.h"

namespace yuba::topology {
namespace {

using AxisSet = std::bitset<max_axes>;
using Deal = std::vector<AxisSet>;  // the shape's axes for each of the grid's

enum class Fit { largest, exact, loose };

uint32_t capacity(const Shape& shape, AxisSet axes) {
    uint32_t size = 1;
    for (size_t axis = 0; axis < shape.dimensions(); ++axis) size *= axes[axis] ? shape.axes()[axis].length : 1;
    return size;
}

const Deal tofu_deal = {1 << Shape::x | 1 << Shape::a, 1 << Shape::y | 1 << Shape::b, 1 << Shape::z | 1 << Shape::c};

// The deals that give each axis a plane of at least its length. Those that leave the most room in their tightest
// plane come first, but K's own pairing comes before all.
std::vector<Deal> deals_for(const Shape& shape, std::span<const uint32_t> extent) {
    std::vector<Deal> deals = {Deal(extent.size())};
    for (size_t axis = 0; axis < shape.dimensions(); ++axis) {
        std::vector<Deal> longer;
        for (const Deal& deal : deals) {
            for (size_t to = 0; to < (shape.axes()[axis].length > 1 ? extent.size() : 1); ++to) {
                longer.emplace_back(deal)[to].set(axis);
            }
        }
        deals = std::move(longer);
    }
    const auto room = [&](const Deal& deal) {
        double least = max_shape_nodes;
        for (size_t i = 0; i < deal.size(); ++i) least = std::min(least, 1.0 * capacity(shape, deal[i]) / extent[i]);
        return least;
    };
    std::erase_if(deals, [&](const Deal& deal) { return room(deal) < 1; });
    std::ranges::stable_sort(deals, std::greater(), room);
    if (shape.is_tofu() && extent.size() == tofu_deal.size() && room(tofu_deal) >= 1) {
        deals.insert(deals.begin(), tofu_deal);
    }
    return deals;
}

// A plane has a ring through all its positions unless it is an open line, or open and odd on every axis.
bool has_full_ring(const Shape& shape, AxisSet axes) {
    size_t long_axes = 0;
    bool wraps = false;
    for (size_t axis = 0; axis < shape.dimensions(); ++axis) {
        if (!axes[axis]) continue;
        long_axes += shape.axes()[axis].length > 1 ? 1 : 0;
        wraps = wraps || shape.axes()[axis].wraps;
    }
    const uint32_t size = capacity(shape, axes);
    return wraps || size <= 2 || (long_axes > 1 && size % 2 == 0);
}

// The most even deal with full rings. On Tofu, Y stays with B, whose plane can lose any one position.
std::optional<Deal> natural_deal(const Shape& shape, size_t dimensions) {
    const auto is_good = [&](const Deal& deal) {
        return std::ranges::all_of(deal, [&](AxisSet axes) {
            const bool parts_y_and_b =
                shape.is_tofu() && shape.axes()[Shape::y].length > 1 && axes[Shape::y] != axes[Shape::b];
            return has_full_ring(shape, axes) && !parts_y_and_b;
        });
    };
    const std::vector<Deal> deals = deals_for(shape, std::vector<uint32_t>(dimensions, 2));
    if (deals.empty()) return std::nullopt;
    const auto good = std::ranges::find_if(deals, is_good);
    return good != deals.end() ? *good : deals.front();
}

// Some of a shape's axes, and a ring along them that keeps off what it has been told to avoid.
class Plane {
public:
    Plane(const Shape& whole, AxisSet axes, std::span<const NodeId> usable, Axis wanted, Fit fit)
        : whole_(&whole), shape_(flattened(whole, axes)), wanted_(wanted), fit_(fit), graph_(shape_.size()) {
        Grid({shape_.axes().begin(), shape_.axes().end()}).for_each_edge([&](Vertex one, Vertex other, size_t) {
            graph_.join(one, other);
        });
        std::vector<Vertex> shadow(usable.size());
        std::ranges::transform(usable, shadow.begin(), [&](NodeId node) { return project(node); });
        graph_.keep_only(shadow);
        find_ring();
    }

    [[nodiscard]] uint32_t positions() const { return shape_.size(); }
    [[nodiscard]] uint32_t length() const { return ring_.size(); }
    // What the ring's position adds to a node's number.
    [[nodiscard]] NodeId offset(size_t position) const { return whole_->node_at(shape_.coordinates(ring_[position])); }

    // Keeps off the cable between two nodes, or off a node that is given twice.
    void avoid(NodeId one, NodeId other) {
        project(one) == project(other) ? graph_.remove(project(one)) : graph_.cut(project(one), project(other));
        find_ring();
    }

private:
    static Shape flattened(const Shape& whole, AxisSet kept) {
        std::vector<Axis> axes(whole.dimensions());
        for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis] = kept[axis] ? whole.axes()[axis] : Axis{};
        return Shape(axes);
    }

    [[nodiscard]] Vertex project(NodeId node) const {
        Vertex vertex = 0;
        for (size_t axis = 0; axis < shape_.dimensions(); ++axis) {
            if (shape_.axes()[axis].length > 1) vertex += whole_->position(node, axis) * shape_.stride(axis);
        }
        return vertex;
    }

    void find_ring() {
        ring_ = fit_ == Fit::largest ? longest_ring(graph_, shape_) : ring_for(wanted_, graph_, shape_);
        if (fit_ == Fit::loose && ring_.empty()) ring_ = tour_of_first(wanted_.length, graph_, shape_);
    }

    const Shape* whole_;
    Shape shape_;
    Axis wanted_;
    Fit fit_;
    Graph graph_;
    Ring ring_;
};

class Folder {
public:
    // For Fit::largest, only the number of the axes counts.
    Folder(const Shape& shape, const Graph& cables, std::span<const Axis> axes, Fit fit)
        : shape_(shape), cables_(cables), usable_(cables.vertices()), axes_(axes), fit_(fit) {}

    // Only a loose fit may still lie on faults.
    std::optional<VirtualTorus> fold(const Deal& deal) {
        for (size_t i = 0; i < deal.size(); ++i) {
            if (fresh_plane(i, deal[i]).length() == 0) return std::nullopt;
        }
        std::vector<Plane> planes;
        for (size_t i = 0; i < deal.size(); ++i) planes.push_back(fresh_plane(i, deal[i]));
        keep_off_faults(planes);
        return std::move(best_);
    }

private:
    using Fault = std::pair<NodeId, NodeId>;

    const Plane& fresh_plane(size_t i, AxisSet axes) {
        return fresh_planes_.try_emplace({i, axes.to_ulong()}, shape_, axes, usable_, axes_[i], fit_).first->second;
    }

    [[nodiscard]] VirtualTorus product(std::span<const Plane> planes) const {
        std::vector<Axis> axes;
        std::vector<NodeId> nodes = {0};
        for (size_t i = 0; i < planes.size(); ++i) {
            const uint32_t length = planes[i].length();
            axes.push_back({length, axes_[i].wraps});
            std::vector<NodeId> longer(nodes.size() * length);
            for (uint32_t position = 0; position < length; ++position) {
                const NodeId offset = planes[i].offset(position);
                for (size_t outer = 0; outer < nodes.size(); ++outer) {
                    longer[outer * length + position] = nodes[outer] + offset;
                }
            }
            nodes = std::move(longer);
        }
        return {Grid(axes), std::move(nodes)};
    }

    [[nodiscard]] std::optional<Fault> first_fault(const VirtualTorus& torus) const {
        for (const NodeId node : torus.nodes) {
            if (!cables_.has(node)) return Fault{node, node};
        }
        std::optional<Fault> fault;
        if (fit_ == Fit::loose) return fault;
        torus.grid.for_each_edge([&](Position one, Position other, size_t) {
            if (!fault && !cables_.joins(torus.nodes[one], torus.nodes[other])) {
                fault = {torus.nodes[one], torus.nodes[other]};
            }
        });
        return fault;
    }

    struct Detour {
        size_t axis;
        Plane plane;
        uint64_t volume;  // of the whole torus
    };

    // Each ring's way of avoiding the fault, the best first.
    std::vector<Detour> detours(const std::vector<Plane>& planes, Fault fault) {
        uint64_t volume = 1;
        for (const Plane& plane : planes) volume *= plane.length();
        std::vector<Detour> found;
        for (size_t axis = 0; axis < planes.size() && effort_left_ > 0; ++axis) {
            Plane plane = planes[axis];
            plane.avoid(fault.first, fault.second);
            effort_left_ -= std::max(plane.positions(), 1000U);
            const uint64_t left = volume / planes[axis].length() * plane.length();
            if (left > 0) found.push_back({axis, std::move(plane), left});
        }
        std::ranges::stable_sort(found, std::greater(), &Detour::volume);
        return found;
    }

    // Greedy at first. For the largest torus it then tries the other choices, for as long as the effort lasts.
    void keep_off_faults(std::vector<Plane>& planes) {
        const std::optional<Fault> fault = first_fault(product(planes));
        std::vector<Detour> choices = fault ? detours(planes, *fault) : std::vector<Detour>();
        if (!fault || (choices.empty() && fit_ == Fit::loose)) best_ = product(planes);
        for (Detour& choice : choices) {
            if (best_ && (choice.volume <= best_->nodes.size() || (effort_left_ -= shape_.size() / 8) < 0)) return;
            std::swap(planes[choice.axis], choice.plane);
            keep_off_faults(planes);
            std::swap(planes[choice.axis], choice.plane);
            if (fit_ != Fit::largest) return;
        }
    }

    const Shape& shape_;
    const Graph& cables_;
    std::vector<NodeId> usable_;
    std::span<const Axis> axes_;
    Fit fit_;
    std::map<std::pair<size_t, unsigned long>, Plane> fresh_planes_;
    std::optional<VirtualTorus> best_;
    int64_t effort_left_ = 1'000'000;  // bounds the time that very many faults take
};

// Each axis that is longer than 1 needs one of the shape's.
std::optional<VirtualTorus> fold_first_deal(const Shape& shape, const Graph& cables, const Grid& grid, Fit fit) {
    const Grid squeezed = grid.squeezed();
    if (squeezed.dimensions() == 0 || squeezed.dimensions() > shape.dimensions()) return std::nullopt;
    Folder folder(shape, cables, squeezed.axes(), fit);
    for (const Deal& deal : deals_for(shape, squeezed.extent())) {
        if (auto torus = folder.fold(deal)) return VirtualTorus{grid, std::move(torus->nodes)};
    }
    return std::nullopt;
}

void replace_failed_with_spares(const Shape& shape, const Graph& cables, std::vector<NodeId>& nodes) {
    std::vector<bool> is_taken(cables.size());
    for (const NodeId node : nodes) is_taken[node] = true;
    std::vector<NodeId> spares = cables.vertices();
    std::erase_if(spares, [&](NodeId node) { return is_taken[node]; });
    for (NodeId& node : nodes) {
        if (cables.has(node)) continue;
        const auto nearest =
            std::ranges::min_element(spares, {}, [&](NodeId spare) { return shape.distance(node, spare); });
        node = *nearest;
        spares.erase(nearest);
    }
}

}  // namespace

std::vector<uint32_t> natural_extent(const Shape& shape, size_t dimensions) {
    std::vector<uint32_t> extent;
    for (const AxisSet axes : natural_deal(shape, dimensions).value_or(Deal{})) extent.push_back(capacity(shape, axes));
    return extent;
}

std::optional<VirtualTorus> fold_largest(const Shape& shape, const Graph& cables, size_t dimensions) {
    const std::optional<Deal> deal = natural_deal(shape, dimensions);
    const std::vector<Axis> rings(dimensions, {.wraps = true});
    return deal ? Folder(shape, cables, rings, Fit::largest).fold(*deal) : std::nullopt;
}

std::optional<VirtualTorus> fold_exactly(const Shape& shape, const Graph& cables, const Grid& grid) {
    return fold_first_deal(shape, cables, grid, Fit::exact);
}

std::optional<VirtualTorus> fold_loosely(const Shape& shape, const Graph& cables, const Grid& grid) {
    std::optional<VirtualTorus> torus = fold_first_deal(shape, cables, grid, Fit::loose);
    if (torus) replace_failed_with_spares(shape, cables, torus->nodes);
    return torus;
}

}  // namespace yuba::topology

#include "topology/virtual_torus.h"

#include <numeric>

#include "base/error.h"
#include "topology/assignment.h"
#include "topology/folding.h"
#include "topology/ring.h"

namespace yuba::topology {
namespace {

using Extent = std::vector<uint32_t>;

uint32_t volume(const Extent& extent) { return std::reduce(extent.begin(), extent.end(), 1U, std::multiplies()); }

// The factors that are nearest to each other, largest first.
Extent even_factors(uint32_t count, size_t dimensions) {
    if (dimensions == 1) return {count};
    Extent best;
    for (uint32_t least = 1; least * least <= count; ++least) {
        if (count % least != 0) continue;
        Extent extent = even_factors(count / least, dimensions - 1);
        extent.push_back(least);
        if (std::ranges::is_sorted(extent, std::greater()) && (best.empty() || extent < best)) best = extent;
    }
    return best;
}

// A well-proportioned extent that takes nearly all of `count` nodes.
Extent fullest_extent(const std::optional<Shape>& shape, uint32_t count, size_t dimensions) {
    constexpr uint32_t most_skew = 4;
    if (Extent extent = shape && dimensions > 1 ? natural_extent(*shape, dimensions) : Extent{}; !extent.empty()) {
        while (volume(extent) > count) --*std::ranges::max_element(extent);
        return extent;
    }
    if (count < 1U << dimensions) return even_factors(count, dimensions);
    for (;; --count) {
        Extent extent = even_factors(count, dimensions);
        if (extent.back() > 1 && extent.front() <= most_skew * extent.back()) return extent;
    }
}

class Placer {
public:
    Placer(const Fabric& fabric, const Faults& faults, std::span<const NodeId> candidates)
        : shape_(fabric.shape()),
          wiring_(fabric, faults),
          nodes_(candidates.empty() ? wiring_.largest_part() : std::vector(candidates.begin(), candidates.end())),
          cables_(wiring_.cables_among(nodes_)) {
        if (nodes_.empty()) throw Error("no node of the fabric works");
        std::ranges::sort(nodes_);
    }

    [[nodiscard]] VirtualTorus largest(size_t dimensions) const {
        const Grid fullest = Grid::torus(fullest_extent(shape_, nodes_.size(), dimensions));
        std::optional<VirtualTorus> cabled = largest_cabled(dimensions);
        return cabled && is_worth_its_loss(cabled->grid, fullest) ? std::move(*cabled) : place(fullest);
    }

    [[nodiscard]] VirtualTorus place(const Grid& grid) const {
        if (grid.size() > nodes_.size()) {
            throw Error("the job shape {} needs {} nodes, but only {} can be used", grid.text(), grid.size(),
                        nodes_.size());
        }
        if (std::optional<VirtualTorus> exact = place_cabled(grid)) return std::move(*exact);
        std::optional<VirtualTorus> torus;
        if (shape_ && grid.squeezed().dimensions() > 1) torus = fold_loosely(*shape_, cables_, grid);
        if (!torus) torus = along_tour(grid);
        shorten_hops(*torus);
        return std::move(*torus);
    }

private:
    // Tofu is built to give up nodes for the sake of neighbours. Elsewhere they are dearer.
    [[nodiscard]] bool is_worth_its_loss(const Grid& cabled, const Grid& fullest) const {
        if (cabled.squeezed().dimensions() < fullest.squeezed().dimensions()) return false;
        return shape_ && shape_->is_tofu() ? 2 * cabled.size() >= fullest.size()
                                           : 4 * cabled.size() > 3 * fullest.size();
    }

    [[nodiscard]] std::optional<VirtualTorus> largest_cabled(size_t dimensions) const {
        if (dimensions > 1) return shape_ ? fold_largest(*shape_, cables_, dimensions) : std::nullopt;
        Ring ring = longest_ring(cables_, shape_);
        return VirtualTorus{Grid({{static_cast<uint32_t>(ring.size()), true}}), std::move(ring)};
    }

    [[nodiscard]] std::optional<VirtualTorus> place_cabled(const Grid& grid) const {
        if (const Grid line = grid.squeezed(); line.dimensions() == 1) {
            if (Ring ring = ring_for(line.axes()[0], cables_, shape_); !ring.empty()) return {{grid, std::move(ring)}};
        } else if (auto folded = shape_ ? fold_exactly(*shape_, cables_, grid) : std::nullopt) {
            return folded;
        }
        if (auto nodes = embed_by_backtracking(grid, cables_)) return {{grid, std::move(*nodes)}};
        return std::nullopt;
    }

    [[nodiscard]] VirtualTorus along_tour(const Grid& grid) const {
        const std::vector<Vertex> tour = tour_of_first(grid.size(), cables_, shape_);
        const std::vector<Position> snake = grid.snake();
        VirtualTorus torus{grid, std::vector<NodeId>(grid.size())};
        for (size_t i = 0; i < tour.size(); ++i) torus.nodes[snake[i]] = tour[i];
        return torus;
    }

    void shorten_hops(VirtualTorus& torus) const {
        if (torus.nodes.size() > max_searched_nodes) return;
        std::vector<NodeId> pool = torus.nodes;
        if (nodes_.size() <= max_searched_nodes) {
            std::ranges::copy_if(nodes_, std::back_inserter(pool),
                                 [&](NodeId node) { return std::ranges::count(torus.nodes, node) == 0; });
        }
        std::vector<uint32_t> sites(pool.size());
        std::iota(sites.begin(), sites.end(), 0);
        relax(pattern_of(torus.grid), wiring_.distances_among(pool), sites);
        for (size_t position = 0; position < torus.nodes.size(); ++position) {
            torus.nodes[position] = pool[sites[position]];
        }
    }

    std::optional<Shape> shape_;
    Wiring wiring_;
    std::vector<NodeId> nodes_;
    Graph cables_;
};

}  // namespace

size_t usual_dimensions(const Fabric& fabric) {
    return std::min(max_job_axes, fabric.shape() ? fabric.shape()->dimensions() : max_job_axes);
}

VirtualTorus largest_torus(const Fabric& fabric, const Faults& faults, size_t dimensions) {
    return Placer(fabric, faults, {}).largest(dimensions);
}

VirtualTorus place_grid(const Fabric& fabric, const Faults& faults, const Grid& grid,
                        std::span<const NodeId> candidates) {
    return Placer(fabric, faults, candidates).place(grid);
}

std::vector<NodeId> dropped_nodes(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus) {
    std::vector<bool> is_used(fabric.size());
    for (const NodeId node : torus.nodes) is_used[node] = true;
    std::vector<NodeId> dropped;
    for (NodeId node = 0; node < fabric.size(); ++node) {
        if (!is_used[node] && fabric.works(node, faults)) dropped.push_back(node);
    }
    return dropped;
}

std::optional<uint32_t> longest_hop(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus) {
    constexpr uint64_t most_effort = 50'000'000;
    Wiring wiring(fabric, faults);
    uint32_t longest = 0;
    torus.grid.for_each_edge([&](Position one, Position other, size_t) {
        const bool gives_up = wiring.searched() > most_effort;
        longest = std::max(longest, gives_up ? unreachable : wiring.distance(torus.nodes[one], torus.nodes[other]));
    });
    return longest == unreachable ? std::nullopt : std::optional(longest);
}

}  // namespace yuba::topology

#include "topology/rank_placement.h"

#include <map>
#include <numeric>

#include "topology/assignment.h"
#include "topology/virtual_torus.h"

namespace yuba::topology {
namespace {

using Ranks = std::vector<uint32_t>;
using Cells = std::vector<Position>;
using Extent = std::vector<uint32_t>;

std::vector<uint32_t> count_to(size_t count) {
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

// Every block of that volume which tiles the grid.
std::vector<Extent> blocks_of(const Grid& grid, uint32_t volume, size_t first_axis = 0) {
    if (first_axis == grid.dimensions()) return std::vector<Extent>(volume == 1 ? 1 : 0, Extent(grid.dimensions()));
    std::vector<Extent> blocks;
    for (uint32_t length = 1; length <= volume; ++length) {
        if (volume % length != 0 || grid.axes()[first_axis].length % length != 0) continue;
        for (Extent& block : blocks_of(grid, volume / length, first_axis + 1)) {
            block[first_axis] = length;
            blocks.push_back(std::move(block));
        }
    }
    return blocks;
}

size_t edges_between_blocks(const Grid& grid, const Extent& block) {
    size_t edges = 0;
    for (size_t axis = 0; axis < block.size(); ++axis) {
        const auto [length, wraps] = grid.axes()[axis];
        const uint32_t blocks = length / block[axis];
        edges += grid.size() / length * (wraps && blocks > 1 ? blocks : blocks - 1);
    }
    return edges;
}

class RankPlacer {
public:
    RankPlacer(const Grid& grid, std::span<const Seat> seats, const Fabric* fabric)
        : grid_(grid.squeezed()),
          pattern_(pattern_of(grid_)),
          seats_(seats),
          host_of_(seats.size()),
          side_(seats.size()) {
        const auto is_on_fabric = [&](const Seat& seat) {
            return seat.node && *seat.node < fabric->size() && fabric->works(*seat.node, {});
        };
        if (fabric != nullptr && std::ranges::all_of(seats, is_on_fabric)) fabric_ = fabric;
        hosts_ = grouped(count_to(seats.size()), [&](const Seat& seat) { return fabric_ ? *seat.node : seat.host; });
        for (size_t host = 0; host < hosts_.size(); ++host) {
            for (const uint32_t rank : hosts_[host]) host_of_[rank] = host;
            if (fabric_ != nullptr) nodes_.push_back(*seats[hosts_[host][0]].node);
        }
        if (fabric_ != nullptr && hosts_.size() <= max_searched_nodes) {
            distances_ = Wiring(*fabric_, {}).distances_among(nodes_);
        }
    }

    // The rank at each position.
    Ranks place() {
        std::vector<Ranks> layouts;
        // With no distances to judge by, the given order could win a tie against one that follows the cables.
        if (fabric_ == nullptr || distances_) layouts.push_back(count_to(seats_.size()));
        for (const Extent& block : best_blocks()) {
            layouts.push_back(seat_inside_hosts(tile(block)));
            if (std::get<0>(cost(layouts.back())) == edges_between_blocks(grid_, block)) break;
        }
        layouts.push_back(seat_inside_hosts(bisect_for_hosts()));
        return *std::ranges::min_element(layouts, {}, [&](const Ranks& layout) { return cost(layout); });
    }

private:
    // In the order of their first ranks.
    template <typename Key>
    [[nodiscard]] std::vector<Ranks> grouped(const Ranks& ranks, Key key) const {
        std::vector<Ranks> groups;
        std::map<uint64_t, size_t> places;
        for (const uint32_t rank : ranks) {
            const auto [place, is_new] = places.try_emplace(key(seats_[rank]), groups.size());
            if (is_new) groups.emplace_back();
            groups[place->second].push_back(rank);
        }
        return groups;
    }

    // The strain between hosts, and then the neighbours that have no NUMA node or no cache in common.
    [[nodiscard]] std::tuple<uint64_t, size_t, size_t> cost(const Ranks& layout) const {
        std::tuple<uint64_t, size_t, size_t> sums;
        grid_.for_each_edge([&](Position from, Position to, size_t) {
            const uint32_t one = layout[from];
            const uint32_t other = layout[to];
            if (host_of_[one] != host_of_[other]) {
                const uint64_t distance = distances_ ? distances_->at(host_of_[one], host_of_[other]) : 1;
                std::get<0>(sums) += distance * distance;
            } else if (seats_[one].numa_node != seats_[other].numa_node) {
                ++std::get<1>(sums);
            } else if (seats_[one].cache != seats_[other].cache) {
                ++std::get<2>(sums);
            }
        });
        return sums;
    }

    // None unless all hosts have as many ranks.
    [[nodiscard]] std::vector<Extent> best_blocks() const {
        constexpr size_t most_tried = 6;
        if (std::ranges::any_of(hosts_, [&](const Ranks& host) { return host.size() != hosts_[0].size(); })) return {};
        std::vector<Extent> blocks = blocks_of(grid_, hosts_[0].size());
        std::ranges::stable_sort(blocks, {}, [&](const Extent& block) { return edges_between_blocks(grid_, block); });
        blocks.resize(std::min(blocks.size(), most_tried));
        return blocks;
    }

    // Each host's cells, when the hosts form a grid of these blocks.
    [[nodiscard]] std::vector<Cells> tile(const Extent& block) const {
        std::vector<Axis> axes(grid_.axes().begin(), grid_.axes().end());
        for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis].length /= block[axis];
        const Grid tiles(axes);
        std::vector<uint32_t> host_of_tile = count_to(tiles.size());
        if (fabric_ != nullptr) {
            std::map<NodeId, uint32_t> host_at;
            for (const uint32_t host : host_of_tile) host_at[nodes_[host]] = host;
            std::ranges::transform(place_grid(*fabric_, {}, tiles, nodes_).nodes, host_of_tile.begin(),
                                   [&](NodeId node) { return host_at[node]; });
        }
        std::vector<Cells> shares(hosts_.size());
        for (Position cell = 0; cell < grid_.size(); ++cell) {
            Position tile = 0;
            for (size_t axis = 0; axis < block.size(); ++axis) {
                tile += grid_.coordinate(cell, axis) / block[axis] * tiles.stride(axis);
            }
            shares[host_of_tile[tile]].push_back(cell);
        }
        return shares;
    }

    std::vector<Cells> bisect_for_hosts() {
        std::vector<Cells> shares = bisect(count_to(grid_.size()), hosts_);
        if (!distances_) return shares;

        std::vector<uint32_t> share_of(grid_.size());
        std::vector<size_t> sizes;
        for (const Cells& share : shares) {
            for (const Position cell : share) share_of[cell] = sizes.size();
            sizes.push_back(share.size());
        }
        std::map<std::pair<uint32_t, uint32_t>, uint32_t> amounts;
        for (Position cell = 0; cell < grid_.size(); ++cell) {
            for (const Flow flow : pattern_[cell]) ++amounts[{share_of[cell], share_of[flow.peer]}];
        }
        Flows between_shares(shares.size());
        for (const auto& [ends, amount] : amounts) between_shares[ends.first].push_back({ends.second, amount});

        std::vector<uint32_t> host_of_share = count_to(shares.size());
        relax(between_shares, *distances_, host_of_share, sizes);
        std::vector<Cells> moved(shares.size());
        for (size_t share = 0; share < shares.size(); ++share) moved[host_of_share[share]] = std::move(shares[share]);
        return moved;
    }

    // Gives each group as many cells as it has ranks, by halving the groups and cutting where fewest neighbours part.
    std::vector<Cells> bisect(Cells cells, std::span<const Ranks> groups) {
        if (groups.size() == 1) return {std::move(cells)};
        const auto first_groups = groups.first(groups.size() / 2);
        std::ptrdiff_t count = 0;
        for (const Ranks& group : first_groups) count += std::ssize(group);

        Cells best;
        size_t fewest_parted = SIZE_MAX;
        for (size_t axis = 0; axis < grid_.dimensions(); ++axis) {
            std::ranges::sort(cells, {}, [&](Position cell) { return std::pair(grid_.coordinate(cell, axis), cell); });
            if (const size_t parted = count_parted(cells, count); parted < fewest_parted) {
                fewest_parted = parted;
                best = cells;
            }
        }
        std::vector<Cells> shares = bisect({best.begin(), best.begin() + count}, first_groups);
        std::ranges::move(bisect({best.begin() + count, best.end()}, groups.subspan(first_groups.size())),
                          std::back_inserter(shares));
        return shares;
    }

    size_t count_parted(std::span<const Position> cells, size_t first_count) {
        for (const Position cell : cells.subspan(first_count)) side_[cell] = true;
        size_t parted = 0;
        for (const Position cell : cells.first(first_count)) {
            parted += std::ranges::count_if(pattern_[cell], [&](Flow flow) -> bool { return side_[flow.peer]; });
        }
        for (const Position cell : cells) side_[cell] = false;
        return parted;
    }

    Ranks seat_inside_hosts(const std::vector<Cells>& shares) {
        Ranks layout(grid_.size());
        for (size_t host = 0; host < hosts_.size(); ++host) {
            const auto numa_nodes = grouped(hosts_[host], [](const Seat& seat) { return seat.numa_node; });
            const auto numa_shares = bisect(shares[host], numa_nodes);
            for (size_t numa = 0; numa < numa_nodes.size(); ++numa) {
                const auto caches = grouped(numa_nodes[numa], [](const Seat& seat) { return seat.cache; });
                auto cache_shares = bisect(numa_shares[numa], caches);
                for (size_t cache = 0; cache < caches.size(); ++cache) {
                    std::ranges::sort(cache_shares[cache]);
                    for (size_t i = 0; i < caches[cache].size(); ++i) layout[cache_shares[cache][i]] = caches[cache][i];
                }
            }
        }
        return layout;
    }

    Grid grid_;
    Flows pattern_;
    std::span<const Seat> seats_;
    const Fabric* fabric_ = nullptr;
    std::vector<Ranks> hosts_;
    std::vector<uint32_t> host_of_;  // each rank
    std::vector<NodeId> nodes_;      // of each host
    std::optional<DistanceTable> distances_;
    std::vector<bool> side_;  // all false between calls of count_parted
};

}  // namespace

std::vector<Position> place_ranks(const Grid& grid, std::span<const Seat> seats, const Fabric* fabric) {
    const Ranks layout = RankPlacer(grid, seats, fabric).place();
    std::vector<Position> positions(layout.size());
    for (Position position = 0; position < layout.size(); ++position) positions[layout[position]] = position;
    return positions;
}

}  // namespace yuba::topology

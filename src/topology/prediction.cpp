#include "topology/prediction.h"

#include <bit>

#include "topology/check.h"

namespace yuba::topology {
namespace {

// Recursive doubling. Ranks past a power of two hand their vector to a partner first and get the result last.
template <typename Send, typename EndRound>
void play_doubling(Position ranks, const Send& send, const EndRound& end_round) {
    const Position paired = std::bit_floor(ranks);
    for (Position rank = paired; rank < ranks; rank++) send(rank, rank - paired);
    end_round(1);
    for (Position bit = 1; bit < paired; bit *= 2) {
        for (Position rank = 0; rank < paired; rank++) send(rank, rank ^ bit);
        end_round(1);
    }
    for (Position rank = paired; rank < ranks; rank++) send(rank - paired, rank);
    end_round(1);
}

// Calls send(from, to) for each message and end_round(times) after each round. All-to-all has a quicker way.
template <typename Send, typename EndRound>
void play(Pattern pattern, const Grid& grid, const Send& send, const EndRound& end_round) {
    const Position ranks = grid.size();
    if (pattern == Pattern::allreduce) {
        play_doubling(ranks, send, end_round);
    } else if (pattern == Pattern::halo) {
        grid.for_each_edge([&](Position one, Position other, size_t) {
            send(one, other);
            send(other, one);
        });
        end_round(1);
    } else if (pattern == Pattern::ring_allreduce) {
        for (Position rank = 0; rank < ranks; rank++) send(rank, (rank + 1) % ranks);
        end_round(2 * (uint64_t{ranks} - 1));
    } else if (pattern == Pattern::broadcast) {
        for (Position reach = std::bit_ceil(ranks) / 2; reach > 0; reach /= 2) {
            for (Position rank = 0; rank + reach < ranks; rank += 2 * reach) send(rank, rank + reach);
            end_round(1);
        }
    }
}

void add_all_to_all(const Router& router, const Faults& faults, std::span<const NodeId> nodes, uint64_t bytes,
                    CostMeter& meter) {
    std::vector<bool> has_rank(router.fabric().size());
    for (const NodeId node : nodes) has_rank[node] = true;
    for (const NodeId from : nodes) {
        size_t reached = 1;
        router.for_each_route(from, faults, [&](const Path& path) {
            if (!has_rank[path.back().node]) return;
            meter.add(from, path, bytes);
            reached++;
        });
        if (reached < nodes.size()) throw Error("{} has no route to some ranks", router.fabric().node_text(from));
    }
    meter.end_round();
}

void check_hops(Pattern pattern, uint64_t hops) {
    if (hops <= max_predicted_hops) return;
    throw PatternTooLarge("{} on this fabric is past the limit of {} million hops to route",
                          pattern_names[static_cast<size_t>(pattern)], max_predicted_hops / 1'000'000);
}

}  // namespace

void refuse_if_too_large(const Fabric& fabric, Pattern pattern) {
    if (pattern != Pattern::alltoall) return;
    // Finding a route at all costs about as much as following it for this many hops.
    uint64_t mean_hops = 10;
    if (const std::optional<Shape>& shape = fabric.shape()) {
        for (const Axis& axis : shape->axes()) mean_hops += axis.length / (axis.wraps ? 4 : 3);
    }
    check_hops(pattern, uint64_t{fabric.size()} * fabric.size() * mean_hops);
}

void refuse_if_too_large(const Fabric& fabric, Pattern pattern, const VirtualTorus& ranks) {
    refuse_if_too_large(fabric, pattern);
    uint64_t hops = 0;
    const auto count = [&](Position from, Position to) {
        // Without a shape, a route may take a search of the whole fabric.
        hops += fabric.shape() ? fabric.shape()->distance(ranks.nodes[from], ranks.nodes[to]) : fabric.size();
        check_hops(pattern, hops);
    };
    play(pattern, ranks.grid, count, [](uint64_t) {});
}

Estimate predict(const Router& router, const Faults& faults, const CostModel& model, Pattern pattern,
                 const VirtualTorus& ranks, uint64_t bytes) {
    const Fabric& fabric = router.fabric();
    refuse_if_too_large(fabric, pattern, ranks);
    CostMeter meter(router, model);
    if (pattern == Pattern::alltoall) add_all_to_all(router, faults, ranks.nodes, bytes, meter);
    if (pattern == Pattern::ring_allreduce) bytes = (bytes + ranks.nodes.size() - 1) / ranks.nodes.size();
    const auto send = [&](Position sender, Position receiver) {
        const NodeId from = ranks.nodes[sender];
        const NodeId to = ranks.nodes[receiver];
        const std::optional<Path> path = router.route(from, to, faults);
        if (!path) throw Error("there is no route from {} to {}", fabric.node_text(from), fabric.node_text(to));
        meter.add(from, *path, bytes);
    };
    play(pattern, ranks.grid, send, [&](uint64_t times) { meter.end_round(times); });
    return meter.estimate();
}

VirtualTorus in_listed_order(const Router& router, const Faults& faults, const Grid& grid) {
    std::vector<std::vector<NodeId>> parts = connected_parts(router, faults);
    const size_t usable = parts.empty() ? 0 : parts.front().size();
    if (usable < grid.size()) {
        throw Error("{} takes {} nodes, and only {} work and reach each other", grid.text(), grid.size(), usable);
    }
    parts.front().resize(grid.size());
    return {grid, std::move(parts.front())};
}

}  // namespace yuba::topology

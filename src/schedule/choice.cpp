#include "schedule/choice.h"

#include <bit>

#include "schedule/memory.h"
#include "schedule/sketch.h"
#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

std::optional<Algorithm> forced_for(const Settings& settings, Task task) {
    const std::optional<Algorithm> forced = settings.algorithms[static_cast<size_t>(task)];
    if (forced || task != Task::allreduce) return forced;
    switch (settings.gates) {
        case GateChoice::doubling: return Algorithm::doubling;
        case GateChoice::ring: return Algorithm::ring;
        case GateChoice::tree: return Algorithm::tree;
        default: return std::nullopt;
    }
}

// A first barrier should not wait for a search that cannot pay.
bool is_worth_weighing(const Cabling& cabling, const Method& method, size_t bytes) {
    constexpr size_t least_bytes_to_share = 1024;
    const bool is_short = bytes < least_bytes_to_share;
    switch (method.algorithm) {
        case Algorithm::disjoint_trees: return !is_short;
        case Algorithm::flood: return cabling.is_one_group() && !(is_short && method.task == Task::allreduce);
        case Algorithm::bruck:
        case Algorithm::sliced_ring: return !(is_short && method.task == Task::allreduce);
        default: return true;
    }
}

std::vector<Method> variants_of(const Cabling& cabling, const Settings& settings, Method method) {
    if (method.algorithm != Algorithm::virtual_tree) return {method};
    const int deepest = static_cast<int>(std::bit_width(cabling.groups().size()));
    const int set = settings.virtual_tree_depth;
    std::vector<Method> variants;
    for (method.tiers = std::max(set, 1); method.tiers <= (set != 0 ? set : deepest); ++method.tiers) {
        variants.push_back(method);
    }
    return variants;
}

// Any root costs about the same as node 0.
topology::Cost cost_of(const Network& network, const Method& method, bool heeds_speeds, size_t bytes) {
    const std::tuple key(method.task, method.algorithm, method.tiers, method.order == Order::ranks, heeds_speeds);
    const auto [known, is_new] = network.memory().costs.try_emplace(key);
    if (is_new) {
        Sketch sketch(network.cabling(), heeds_speeds);
        play(network, method, 0, 1, sketch);
        known->second = sketch.cost();
    }
    return known->second.for_bytes_times(static_cast<double>(bytes));
}

size_t pieces_for(const Network& network, const Method& method, const topology::Cost& cost, size_t bytes) {
    if (!method.is_pipelined() || bytes < 2 * least_piece_bytes) return 1;
    const size_t share = bytes / forest_of(network, method, 0)->size();
    return std::max(fewest_pieces(network.cabling(), share),
                    std::min(cost.quickest_pieces(), share / least_piece_bytes));
}

}  // namespace

Method choose_method(const Network& network, const Settings& settings, Task task, Order order, size_t bytes) {
    const auto can_serve = [&](Algorithm algorithm) {
        return order != Order::ranks || Method{task, algorithm}.keeps_order();
    };
    const std::optional<Algorithm> forced = forced_for(settings, task);
    const bool is_forced = forced && can_serve(*forced);

    Method best;
    double least_seconds = std::numeric_limits<double>::infinity();
    for (const Algorithm algorithm : algorithms_for(task)) {
        const Method plain{task, algorithm, order};
        if (is_forced ? algorithm != forced
                      : !can_serve(algorithm) || !is_worth_weighing(network.cabling(), plain, bytes)) {
            continue;
        }
        for (const Method& method : variants_of(network.cabling(), settings, plain)) {
            const topology::Cost cost = cost_of(network, method, order == Order::any, bytes);
            const double seconds = cost.seconds(pieces_for(network, method, cost, bytes));
            // Rounding must not decide between equals: the one listed first stays.
            if (seconds >= least_seconds * (1 - 1e-9)) continue;
            least_seconds = seconds;
            best = method;
        }
    }
    // On links of unknown speed, too few pieces cost slow ones less than too many cost fast ones.
    const bool knows_speeds = network.cabling().cable_speed() != 0 || network.cabling().switch_speed() != 0;
    best.pieces = pieces_for(network, best, cost_of(network, best, true, knows_speeds ? bytes : bytes / 10), bytes);
    return best;
}

}  // namespace yuba::schedule

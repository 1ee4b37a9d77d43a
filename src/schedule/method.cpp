#include "schedule/method.h"

#include "schedule/disjoint_trees.h"
#include "schedule/memory.h"

namespace yuba::schedule {
namespace {

Tree ring_tree(std::vector<int> tour, Order order, int root) {
    // With a single arm, the root's port carries the data only once.
    if (order != Order::ranks) std::rotate(tour.begin(), std::ranges::find(tour, root), tour.end());
    return chain(tour, root);
}

Forest make_forest(const Cabling& cabling, const Method& method, std::optional<int> root) {
    const std::vector<int>& line = cabling.lattice(method.order).nodes();
    const std::vector<int>& tour = cabling.tour(method.order);
    const int root_or_centre = root.value_or(cabling.groups().front().front());
    switch (method.algorithm) {
        case Algorithm::ring: return {root ? ring_tree(tour, method.order, *root) : chain(tour, tour.back())};
        case Algorithm::tree: return {binary_tree(line)};
        case Algorithm::binomial: return {binomial_tree(line, root_or_centre)};
        case Algorithm::virtual_tree: return {virtual_tree(cabling, root_or_centre, method.tiers)};
        case Algorithm::disjoint_trees:
            if (!cabling.is_one_group() || method.order == Order::ranks) return twin_trees(line, root);
            return disjoint_trees(cabling.cables(), root_or_centre);
        default: return {star(line, root_or_centre)};
    }
}

}  // namespace

bool Method::follows_trees() const {
    using enum Algorithm;
    return std::ranges::count(std::array{ring, tree, binomial, virtual_tree, disjoint_trees, direct}, algorithm) != 0;
}

bool Method::keeps_order() const {
    using enum Algorithm;
    if (algorithm == disjoint_trees) return task == Task::allreduce;
    return std::ranges::count(std::array{doubling, ring, tree, binomial, pairwise}, algorithm) != 0;
}

std::shared_ptr<const Forest> forest_of(const Network& network, const Method& method, int root) {
    const bool has_root = method.task != Task::allreduce && method.task != Task::scan;
    const std::tuple key(method.algorithm, method.tiers, method.order == Order::ranks, has_root ? root : Tree::nobody);
    return recall(network.memory().forests, key, network.size(), [&] {
        return make_forest(network.cabling(), method, has_root ? std::optional(root) : std::nullopt);
    });
}

std::shared_ptr<const Flow> flow_of(const Network& network, Algorithm algorithm, int node) {
    return recall(network.memory().flows, std::tuple(algorithm, node), network.size(), [&] {
        const Cabling& cabling = network.cabling();
        if (algorithm == Algorithm::flood) return flood_flow(cabling, node);
        if (algorithm == Algorithm::bruck) return bruck_flow(cabling.lattice(Order::any), node);
        return ring_flow(cabling.tour(Order::any), node);
    });
}

}  // namespace yuba::schedule

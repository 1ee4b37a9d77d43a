#include "topology/router.h"

#include "topology/channels.h"
#include "topology/dimension_order.h"
#include "topology/path_search.h"

namespace yuba::topology {
namespace {

// The routes that take no search.
std::optional<Path> plain_route(const Channels& channels, NodeId from, NodeId to, const Faults& faults) {
    const Fabric& fabric = channels.fabric();
    std::vector<Path> ordered;
    if (fabric.shape()) ordered = dimension_order_paths(channels, from, to, faults, 1);
    if (ordered.empty() || !fabric.is_bare_shape()) {
        if (const std::optional<Hop> hop = channels.direct_hop(from, to, faults)) {
            const Channels::Cost to_beat =
                ordered.empty() ? 2 * channels.cheapest_hop_cost() + 1 : channels.cost(from, ordered[0]);
            if (channels.cost(from, Path{*hop}) < to_beat) return Path{*hop};
        }
    }
    return ordered.empty() ? std::nullopt : std::optional(std::move(ordered[0]));
}

// Where the shortest path turns too often for the networks, a longer one may not.
std::optional<Path> fit_to_networks(const Channels& channels, NodeId from, Path shortest, const Faults& faults) {
    if (channels.assign_networks(from, shortest)) return shortest;
    const NodeId to = shortest.back().node;
    PathSearch search(channels, faults, from, to);
    search.run(PathSearch::Aim::fewest_networks);
    Path path = search.path_to(to);
    return channels.assign_networks(from, path) ? std::optional(std::move(path)) : std::nullopt;
}

struct Stripes {
    std::vector<Path> paths;
    bool is_surely_largest;
};

// Takes those of the `first` paths that are disjoint, and finds as many more as fit beside them.
Stripes stripes_beside(const Channels& channels, NodeId from, NodeId to, const Faults& faults,
                       std::span<const Path> first) {
    PathSearch search(channels, faults, from, to);
    const size_t bound = std::min(search.free_links(from), search.free_links(to));
    std::vector<Path> paths;
    for (const Path& path : first) {
        if (search.reserve(path)) paths.push_back(path);
    }
    for (Path& path : search.disjoint_paths()) {
        if (channels.assign_networks(from, path)) paths.push_back(std::move(path));
    }
    const bool is_surely_largest = paths.size() == bound;
    return {std::move(paths), is_surely_largest};
}

}  // namespace

Router::Router(const Fabric& fabric) : channels_(std::make_shared<Channels>(fabric)) {}

const Fabric& Router::fabric() const { return channels_->fabric(); }

std::optional<Path> Router::route(NodeId from, NodeId to, const Faults& faults) const {
    if (!fabric().works(from, faults) || !fabric().works(to, faults)) return std::nullopt;
    if (from == to) return Path{};
    if (std::optional<Path> plain = plain_route(*channels_, from, to, faults)) return plain;
    PathSearch search(*channels_, faults, from, to);
    if (search.free_links(to) == 0 || !search.run()) return std::nullopt;
    return fit_to_networks(*channels_, from, search.path_to(to), faults);
}

std::vector<Path> Router::all_routes(NodeId from, NodeId to, const Faults& faults) const {
    const std::optional<Path> first = route(from, to, faults);
    if (!first) return {};
    std::vector<Path> paths = {*first};
    if (from == to || !fabric().shape() || !fabric().shape()->is_tofu()) return paths;
    for (Path& path : dimension_order_paths(*channels_, from, to, faults, Shape::group_size)) {
        if (path != *first) paths.push_back(std::move(path));
    }
    return paths;
}

std::vector<Path> Router::disjoint_paths(NodeId from, NodeId to, const Faults& faults) const {
    const std::optional<Path> usual = route(from, to, faults);
    if (!usual) return {};
    if (from == to) return {*usual};

    // A hop across a shared switch never costs a path, but the route may.
    std::vector<Path> first;
    for (const Hop& hop : channels_->switch_hops(from, to, faults)) first.push_back({hop});
    first.push_back(*usual);
    Stripes best = stripes_beside(*channels_, from, to, faults, first);
    if (!best.is_surely_largest) {
        Stripes free = stripes_beside(*channels_, from, to, faults, std::span(first).first(first.size() - 1));
        if (free.paths.size() > best.paths.size()) best = std::move(free);
    }
    std::ranges::stable_sort(best.paths, {}, [&](const Path& path) { return path == *usual ? 0 : path.size(); });
    return std::move(best.paths);
}

void Router::for_each_route(NodeId from, const Faults& faults, const std::function<void(const Path&)>& visit) const {
    if (!fabric().works(from, faults)) return;
    // Without a shape no search heads for its target, so this one finds what each of them would. With a shape it only
    // spares the searches for nodes that are cut off.
    PathSearch tree(*channels_, faults, from, std::nullopt);
    const bool is_whole = fabric().is_bare_shape() && faults.empty();
    if (!is_whole) tree.run();
    for (NodeId to = 0; to < fabric().size(); to++) {
        if (to == from || !(is_whole || tree.has_reached(to))) continue;
        std::optional<Path> path =
            fabric().shape() ? route(from, to, faults) : plain_route(*channels_, from, to, faults);
        if (!path && !fabric().shape()) path = fit_to_networks(*channels_, from, tree.path_to(to), faults);
        if (path) visit(*path);
    }
}

}  // namespace yuba::topology

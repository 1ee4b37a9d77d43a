#include "schedule/flow.h"

#include <climits>
#include <map>
#include <utility>

namespace yuba::schedule {
namespace {

using topology::Vertex;

class Flood {
public:
    explicit Flood(const Cabling& cabling) : links_(cabling.cables()) {
        const std::vector<int>& tour = cabling.tour(Order::any);
        for (size_t index = 0; !cabling.is_one_group() && index < tour.size(); ++index) {
            const int next = tour[(index + 1) % tour.size()];
            if (!links_.joins(tour[index], next)) links_.join(tour[index], next);
        }
        // Whole blocks even out the cables well enough once each cable carries many.
        constexpr int many_blocks = 16;
        const int cables = std::max(cabling.most_cables(), 1);
        grains_ = cabling.size() < many_blocks * cables ? cables : 1;
    }

    [[nodiscard]] std::span<const Vertex> neighbours(Vertex node) const { return links_.neighbours(node); }

    // In stage s a node gets the blocks from s + 1 cables away.
    Flow arrivals_at(Vertex node) {
        std::vector<Inflow> inflows;
        for (const Vertex neighbour : neighbours(node)) inflows.push_back({neighbour, view_from(neighbour).distances});
        const View& view = view_from(node);
        Flow flow{{}, grains_};
        for (auto first = view.nearest_first.begin() + 1; first != view.nearest_first.end();) {
            const auto stage = static_cast<uint32_t>(flow.stages.size());
            const auto end = std::partition_point(first, view.nearest_first.end(),
                                                  [&](Vertex block) { return view.distances[block] == stage + 1; });
            share_out({first, end}, stage, inflows);
            flow.stages.push_back({{}, bundles_of({first, end}, inflows)});
            first = end;
        }
        return flow;
    }

private:
    struct View {
        std::vector<uint32_t> distances;
        std::vector<Vertex> nearest_first;
    };

    struct Inflow {
        Vertex neighbour;
        const std::vector<uint32_t>& distances;
        int load = 0;               // in grains, over all stages so far
        std::vector<int> shares{};  // by the blocks of this stage
    };

    // Each grain takes the least loaded cable that has it. Choosing again, with all others in place, evens them out.
    void share_out(std::span<const Vertex> blocks, uint32_t stage, std::span<Inflow> inflows) const {
        constexpr size_t passes = 3;
        for (Inflow& inflow : inflows) inflow.shares.assign(blocks.size(), 0);
        for (size_t turn = 0; turn < passes * blocks.size(); ++turn) {
            const size_t index = turn % blocks.size();
            for (Inflow& inflow : inflows) inflow.load -= std::exchange(inflow.shares[index], 0);
            const auto load_if_it_has = [&](const Inflow& inflow) {
                return inflow.distances[blocks[index]] == stage ? inflow.load : INT_MAX;
            };
            for (int grain = 0; grain < grains_; ++grain) {
                Inflow& best = *std::ranges::min_element(inflows, {}, load_if_it_has);
                ++best.load;
                ++best.shares[index];
            }
        }
    }

    static std::vector<Flow::Bundle> bundles_of(std::span<const Vertex> blocks, std::span<const Inflow> inflows) {
        std::vector<Flow::Bundle> bundles;
        std::vector<int> given(blocks.size());
        for (const Inflow& inflow : inflows) {
            Flow::Bundle bundle{static_cast<int>(inflow.neighbour), {}};
            for (size_t index = 0; index < blocks.size(); ++index) {
                const int first = given[index];
                given[index] += inflow.shares[index];
                if (given[index] > first)
                    bundle.parts.push_back({static_cast<int>(blocks[index]), first, given[index]});
            }
            if (!bundle.parts.empty()) bundles.push_back(std::move(bundle));
        }
        return bundles;
    }

    const View& view_from(Vertex node) {
        View& view = views_[node];
        if (view.distances.empty()) {
            view.distances.assign(links_.size(), topology::unreachable);
            view.nearest_first = links_.spread(node, view.distances);
        }
        return view;
    }

    topology::Graph links_;
    int grains_;
    std::map<Vertex, View> views_;
};

}  // namespace

Flow ring_flow(std::span<const int> line, int node) {
    const size_t size = line.size();
    const size_t place = std::ranges::find(line, node) - line.begin();
    const auto behind = [&](size_t distance) { return line[(place + size - distance) % size]; };
    Flow flow;
    for (size_t step = 0; step + 1 < size; ++step) {
        flow.stages.push_back({{{behind(size - 1), {{behind(step)}}}}, {{behind(1), {{behind(step + 1)}}}}});
    }
    return flow;
}

std::vector<BruckStep> bruck_steps(const Lattice& lattice) {
    std::vector<BruckStep> steps;
    for (const Lattice::Axis& axis : lattice.axes()) {
        for (int distance = 1; distance < axis.length; distance *= 2) steps.push_back({axis, distance});
    }
    return steps;
}

Flow bruck_flow(const Lattice& lattice, int node) {
    const int place = lattice.place_of(node);
    Flow flow;
    for (const BruckStep& step : bruck_steps(lattice)) {
        const Lattice::Axis& axis = step.axis;
        // By now a node has the blocks of all places that differ from its own only on faster axes.
        const auto bundle = [&](int peer, int holder) {
            Flow::Bundle result{lattice.node_at(peer), {}};
            for (int shift = 0; shift < step.width(); ++shift) {
                const int first = axis.shifted(holder, shift) / axis.stride * axis.stride;
                for (int at = first; at < first + axis.stride; ++at) result.parts.push_back({lattice.node_at(at)});
            }
            return result;
        };
        const int ahead = axis.shifted(place, step.distance);
        flow.stages.push_back({{bundle(axis.shifted(place, -step.distance), place)}, {bundle(ahead, ahead)}});
    }
    return flow;
}

Flow flood_flow(const Cabling& cabling, int node, bool with_departures) {
    Flood flood(cabling);
    Flow flow = flood.arrivals_at(node);
    if (!with_departures) return flow;
    for (const Vertex neighbour : flood.neighbours(node)) {
        Flow theirs = flood.arrivals_at(neighbour);
        if (theirs.stages.size() > flow.stages.size()) flow.stages.resize(theirs.stages.size());
        for (size_t stage = 0; stage < theirs.stages.size(); ++stage) {
            for (Flow::Bundle& bundle : theirs.stages[stage].arrivals) {
                if (bundle.peer != node) continue;
                flow.stages[stage].departures.push_back({static_cast<int>(neighbour), std::move(bundle.parts)});
            }
        }
    }
    return flow;
}

Flow scatter_flow(const Tree& tree, int node) {
    std::vector<std::vector<int>> children(tree.from_the_top().size());
    for (const int child : std::span(tree.from_the_top()).subspan(1)) children[tree.parent_of(child)].push_back(child);
    // Each subtree's blocks stay together, so that a node can pass them on as they lie.
    const auto bundle = [&](int peer, int top) {
        Flow::Bundle result{peer, {}};
        for (std::vector<int> pending = {top}; !pending.empty();) {
            const int next = pending.back();
            pending.pop_back();
            result.parts.push_back({next});
            pending.insert(pending.end(), children[next].begin(), children[next].end());
        }
        return result;
    };
    Flow flow{std::vector<Flow::Stage>(2)};
    if (node != tree.root()) flow.stages[0].arrivals.push_back(bundle(tree.parent_of(node), node));
    for (const int child : children[node]) flow.stages[1].departures.push_back(bundle(child, child));
    return flow;
}

}  // namespace yuba::schedule

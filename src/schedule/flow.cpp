#include "schedule/flow.h"

#include <map>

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

    // In stage s a node gets the blocks from s + 1 cables away. Each grain takes the least loaded cable that has it.
    Flow arrivals_at(Vertex node) {
        std::vector<const std::vector<uint32_t>*> sources;
        for (const Vertex neighbour : neighbours(node)) sources.push_back(&view_from(neighbour).distances);
        const View& view = view_from(node);
        Flow flow{std::vector<Flow::Stage>(view.distances[view.nearest_first.back()]), grains_};
        for (Flow::Stage& stage : flow.stages) {
            for (const Vertex neighbour : neighbours(node)) stage.arrivals.push_back({static_cast<int>(neighbour), {}});
        }

        std::vector<int> loads(sources.size());
        for (const Vertex block : std::span(view.nearest_first).subspan(1)) {
            const uint32_t stage = view.distances[block] - 1;
            std::vector<int> shares(sources.size());
            for (int grain = 0; grain < grains_; ++grain) {
                size_t best = sources.size();
                for (size_t link = 0; link < sources.size(); ++link) {
                    if ((*sources[link])[block] != stage) continue;
                    if (best == sources.size() || loads[link] < loads[best]) best = link;
                }
                ++loads[best];
                ++shares[best];
            }
            int first = 0;
            for (size_t link = 0; link < sources.size(); first += shares[link++]) {
                if (shares[link] == 0) continue;
                flow.stages[stage].arrivals[link].parts.push_back(
                    {static_cast<int>(block), first, first + shares[link]});
            }
        }
        for (Flow::Stage& stage : flow.stages) {
            std::erase_if(stage.arrivals, [](const Flow::Bundle& bundle) { return bundle.parts.empty(); });
        }
        return flow;
    }

private:
    struct View {
        std::vector<uint32_t> distances;
        std::vector<Vertex> nearest_first;
    };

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

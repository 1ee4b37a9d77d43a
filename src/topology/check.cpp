#include "topology/check.h"

#include <random>

#include "topology/channels.h"

namespace yuba::topology {
namespace {

// These keep a check to seconds. A search may visit every port, so it counts for that much.
constexpr uint64_t sample_hops = 1'000'000;
constexpr uint64_t search_budget = 10'000'000;
constexpr uint64_t max_sample_pairs = 20'000;

class Checker {
public:
    Checker(const Router& router, const Faults& faults, unsigned virtual_channels)
        : router_(router),
          fabric_(router.fabric()),
          channels_(router.channels()),
          faults_(faults),
          virtual_channels_(virtual_channels),
          graph_(virtual_channels) {}

    CheckResult run() && {
        result_.parts = connected_parts(router_, faults_);
        for (const std::vector<NodeId>& part : result_.parts) pairs_ += part.size() * (part.size() - 1);
        fabric_.size() <= max_exhaustive_nodes ? add_all_routes() : add_sample_of_routes();
        add_stripes();
        verify_turns();

        result_.channels = graph_.channels();
        result_.dependencies = graph_.dependencies();
        result_.cycle = graph_.find_cycle();
        result_.deadlock_free = result_.cycle.empty() && (result_.routes.is_complete || result_.every_turn_rises);
        return std::move(result_);
    }

private:
    void add(CheckResult::Coverage& coverage, NodeId from, const Path& path) {
        graph_.add(from, path);
        hops_ += path.size();
        coverage.paths++;
        coverage.longest = std::max(coverage.longest, path.size());
        coverage.networks = std::max(coverage.networks, path.back().network + 1U);
    }

    void add_routes(NodeId from, NodeId to) {
        if (from == to) return;
        const std::vector<Path> paths = router_.all_routes(from, to, faults_);
        for (const Path& path : paths) add(result_.routes, from, path);
        result_.routes.pairs += paths.empty() ? 0 : 1;
    }

    void add_all_routes() {
        if (fabric_.shape() && fabric_.shape()->is_tofu()) {
            for_each_pair([&](NodeId from, NodeId to) { add_routes(from, to); });
        } else {
            for (NodeId from = 0; from < fabric_.size(); from++) {
                router_.for_each_route(from, faults_, [&](const Path& path) { add(result_.routes, from, path); });
            }
            result_.routes.pairs = result_.routes.paths;
        }
        result_.routes.is_complete = true;
        result_.pairs_without_route = pairs_ - result_.routes.pairs;
    }

    // Short routes once round each ring show its cycle, which random ones would miss.
    void add_sample_of_routes() {
        const std::optional<Shape>& shape = fabric_.shape();
        for (size_t axis = 0; shape && axis < shape->dimensions(); axis++) {
            const auto [length, wraps] = shape->axes()[axis];
            for (uint32_t position = 0; wraps && position < length; position++) {
                add_routes(position * shape->stride(axis), (position + 2) % length * shape->stride(axis));
            }
        }
        for_random_pairs(fabric_.is_bare_shape() ? max_sample_pairs : affordable_searches(),
                         [&](NodeId from, NodeId to) { add_routes(from, to); });
    }

    void add_stripes() {
        const auto add_pair = [&](NodeId from, NodeId to) {
            for (const Path& path : router_.disjoint_paths(from, to, faults_)) add(result_.stripes, from, path);
            result_.stripes.pairs++;
        };
        result_.stripes.is_complete = pairs_ <= affordable_searches();
        result_.stripes.is_complete ? for_each_pair(add_pair) : for_random_pairs(affordable_searches(), add_pair);
    }

    [[nodiscard]] uint64_t affordable_searches() const { return search_budget / (channels_.count() + 1) + 1; }

    template <typename Visit>
    void for_each_pair(const Visit& visit) {
        for (const std::vector<NodeId>& part : result_.parts) {
            for (const NodeId from : part) {
                for (const NodeId to : part) {
                    if (from != to) visit(from, to);
                }
            }
        }
    }

    template <typename Visit>
    void for_random_pairs(uint64_t count, const Visit& visit) {
        if (pairs_ == 0) return;
        const std::vector<NodeId>& part = result_.parts.front();
        for (hops_ = 0; count > 0 && hops_ < sample_hops; count--) {
            const size_t from = random_() % part.size();
            visit(part[from], part[(from + 1 + random_() % (part.size() - 1)) % part.size()]);
        }
    }

    // A path may take any turn but straight back over its cable, on any network that leaves it one to go on with.
    void verify_turns() {
        // A turn that rises from the highest rank on a switch rises from all the others.
        std::vector<Channels::Rank> highest_rank(fabric_.switch_count());
        for (SwitchId id = 0; id < fabric_.switch_count(); id++) {
            for (const Port port : fabric_.switch_ports(id)) {
                highest_rank[id] = std::max(highest_rank[id], channels_.rank(port));
            }
        }
        result_.every_turn_rises = true;
        std::vector<std::pair<Channels::Rank, Channels::Rank>> ports;  // the ranks in and out
        for (NodeId node = 0; node < fabric_.size(); node++) {
            ports.clear();
            for (Port port{node, 0}; port.number < fabric_.port_count(node); port.number++) {
                const Link link = fabric_.link(port);
                if (link.is_cable()) ports.emplace_back(channels_.rank(link.peer), channels_.rank(port));
                if (link.is_switch()) ports.emplace_back(highest_rank[link.switch_id], channels_.rank(port));
            }
            for (const auto& in : ports) {
                for (const auto& out : ports) {
                    if (&in != &out) verify_turn(in.first, out.second);
                }
            }
        }
    }

    void verify_turn(Channels::Rank in, Channels::Rank out) {
        const unsigned last = virtual_channels_ - 1;
        result_.turns++;
        for (unsigned network = 0; network <= last; network++) {
            const unsigned next = Channels::network_after(network, in, out);
            if (next < max_networks && std::pair(std::min(next, last), out) <= std::pair(network, in)) {
                result_.every_turn_rises = false;
            }
        }
    }

    const Router& router_;
    const Fabric& fabric_;
    const Channels& channels_;
    const Faults& faults_;
    unsigned virtual_channels_;
    DependencyGraph graph_;
    CheckResult result_;
    uint64_t pairs_ = 0;
    uint64_t hops_ = 0;
    std::mt19937 random_;  // its default seed gives the same sample each time
};

}  // namespace

CheckResult check(const Router& router, const Faults& faults, unsigned virtual_channels) {
    return Checker(router, faults, std::clamp(virtual_channels, 1U, max_networks)).run();
}

std::vector<std::vector<NodeId>> connected_parts(const Router& router, const Faults& faults) {
    const Channels& channels = router.channels();
    std::vector<std::vector<NodeId>> parts;
    std::vector<bool> seen(channels.vertex_count());
    for (NodeId root = 0; root < router.fabric().size(); root++) {
        if (seen[root] || !router.fabric().works(root, faults)) continue;
        std::vector<Channels::Vertex> part = {root};
        seen[root] = true;
        for (size_t done = 0; done < part.size(); done++) {
            channels.for_each_working_arc(part[done], faults, [&](const Channels::Arc& arc) {
                if (!seen[arc.head]) part.push_back(arc.head);
                seen[arc.head] = true;
            });
        }
        std::erase_if(part, [&](Channels::Vertex vertex) { return channels.is_switch(vertex); });
        std::ranges::sort(part);
        parts.push_back(std::move(part));
    }
    std::ranges::stable_sort(parts, std::greater{}, [](const auto& part) { return part.size(); });
    return parts;
}

}  // namespace yuba::topology

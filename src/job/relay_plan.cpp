#include "job/relay_plan.h"

#include <set>

#include "topology/router.h"

namespace yuba::job {
namespace {

using topology::Faults;
using topology::NodeId;
using topology::Path;

// A large job surrounds most of its own stripes and detours, so a sample of its pairs finds the rest.
constexpr size_t most_pairs = 256;
// The long way round a great ring is worth less than the management network.
constexpr size_t most_extra_hops = 16;

class Planner {
public:
    Planner(const topology::Fabric& fabric, std::span<const NodeId> job_nodes, const Faults& unavailable)
        : router_(fabric), nodes_(job_nodes), unavailable_(unavailable), chosen_(job_nodes.begin(), job_nodes.end()) {
        for (NodeId node = 0; node < fabric.size(); ++node) {
            if (fabric.has_host(node) && fabric.works(node, unavailable) && !chosen_.contains(node)) ++spare_;
        }
    }

    std::vector<NodeId> plan(Coverage coverage) && {
        const std::set<NodeId> own = chosen_;
        for (size_t i = 0; i < nodes_.size() && spare_ > 0; ++i) {
            router_.for_each_route(nodes_[i], unavailable_, [&](const Path& route) {
                if (own.contains(route.back().node)) choose(route);
            });
        }
        if (coverage == Coverage::routes) return {chosen_.begin(), chosen_.end()};
        const size_t count = nodes_.size();
        const size_t partners = std::max<size_t>(1, most_pairs / std::max<size_t>(1, count));
        for (size_t i = 0; i < count; ++i) {
            for (size_t ahead = 1; ahead < count && spare_ > 0; ahead += (count - 2) / partners + 1) {
                choose_alternatives(nodes_[i], nodes_[(i + ahead) % count]);
            }
        }
        return {chosen_.begin(), chosen_.end()};
    }

private:
    void choose(const Path& path) {
        for (const topology::Hop& hop : path) spare_ -= chosen_.insert(hop.node).second ? 1 : 0;
    }

    void choose_alternatives(NodeId from, NodeId to) {
        const std::optional<Path> route = router_.route(from, to, unavailable_);
        if (!route) return;
        std::vector<Path> paths = router_.disjoint_paths(from, to, unavailable_);
        const auto add_detour = [&](auto broken) {
            Faults faults = unavailable_;
            faults.fail(broken);
            if (auto detour = router_.route(from, to, faults)) paths.push_back(std::move(*detour));
        };
        NodeId last = from;
        for (const topology::Hop& hop : *route) {
            add_detour(topology::Port{last, hop.leaves_by});
            if (hop.node != to) add_detour(hop.node);
            last = hop.node;
        }
        for (const Path& path : paths) {
            if (path.size() <= route->size() + most_extra_hops) choose(path);
        }
    }

    topology::Router router_;
    std::span<const NodeId> nodes_;
    const Faults& unavailable_;
    std::set<NodeId> chosen_;
    size_t spare_ = 0;  // usable nodes not yet chosen
};

}  // namespace

std::vector<NodeId> plan_relays(const topology::Fabric& fabric, std::span<const NodeId> job_nodes,
                                const Faults& unavailable, Coverage coverage) {
    return Planner(fabric, job_nodes, unavailable).plan(coverage);
}

}  // namespace yuba::job

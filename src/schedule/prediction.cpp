#include "schedule/prediction.h"

#include "topology/check.h"

namespace yuba::schedule {
namespace {

using topology::Fabric;
using topology::NodeId;
using topology::Path;

std::optional<Task> task_of(Pattern pattern) {
    switch (pattern) {
        case Pattern::alltoall: return Task::alltoall;
        case Pattern::allreduce: return Task::allreduce;
        case Pattern::broadcast: return Task::broadcast;
        case Pattern::reduce: return Task::reduce;
        case Pattern::allgather: return Task::allgather;
        case Pattern::reduce_scatter: return Task::reduce_scatter;
        case Pattern::gather: return Task::gather;
        case Pattern::scatter: return Task::scatter;
        case Pattern::scan: return Task::scan;
        default: return std::nullopt;
    }
}

Order order_of(Task task) {
    if (task == Task::scan) return Order::ranks;
    return task == Task::reduce || task == Task::allreduce || task == Task::reduce_scatter ? Order::fixed : Order::any;
}

uint64_t all_bytes(Task task, uint64_t bytes, int ranks) {
    return task >= Task::reduce_scatter ? bytes * ranks : bytes;
}

void check_hops(Pattern pattern, uint64_t hops) {
    if (hops <= max_predicted_hops) return;
    throw PatternTooLarge("{} on this fabric is past the limit of {} million hops to route",
                          pattern_names[static_cast<size_t>(pattern)], max_predicted_hops / 1'000'000);
}

uint64_t hops_of_all_pairs(const Fabric& fabric) {
    // Finding a route at all costs about as much as following it for this many hops.
    uint64_t mean_hops = 10;
    if (const std::optional<topology::Shape>& shape = fabric.shape()) {
        for (const topology::Axis& axis : shape->axes()) mean_hops += axis.length / (axis.wraps ? 4 : 3);
    }
    return uint64_t{fabric.size()} * fabric.size() * mean_hops;
}

class HopCounter final : public Meter {
public:
    HopCounter(const Fabric& fabric, std::span<const NodeId> nodes, Pattern pattern)
        : fabric_(fabric), nodes_(nodes), pattern_(pattern) {}

    void add(int from, int to, double /*bytes*/, double /*stands_for*/) override {
        // Without a shape, a route may take a search of the whole fabric.
        hops_ += fabric_.shape() ? fabric_.shape()->distance(nodes_[from], nodes_[to]) : fabric_.size();
        check_hops(pattern_, hops_);
    }
    void end_round(uint64_t /*times*/, bool /*combines*/) override {}
    [[nodiscard]] bool takes_samples() const override { return false; }

private:
    const Fabric& fabric_;
    std::span<const NodeId> nodes_;
    Pattern pattern_;
    uint64_t hops_ = 0;
};

class RoutingMeter final : public Meter {
public:
    // Where each node sends to all others in turn, its routes are found together.
    RoutingMeter(const topology::Router& router, const topology::Faults& faults, std::span<const NodeId> nodes,
                 topology::CostMeter& meter, bool is_all_pairs)
        : router_(router), faults_(faults), nodes_(nodes), meter_(meter), is_all_pairs_(is_all_pairs) {}

    void add(int from, int to, double bytes, double stands_for) override {
        const std::optional<Path> path = route(nodes_[from], nodes_[to]);
        if (!path) {
            throw Error("there is no route from {} to {}", router_.fabric().node_text(nodes_[from]),
                        router_.fabric().node_text(nodes_[to]));
        }
        meter_.add(nodes_[from], *path, bytes, stands_for);
    }
    void end_round(uint64_t times, bool combines) override { meter_.end_round(times, combines); }
    [[nodiscard]] bool takes_samples() const override { return false; }

private:
    std::optional<Path> route(NodeId from, NodeId to) {
        if (!is_all_pairs_) return router_.route(from, to, faults_);
        if (sender_ != from) {
            sender_ = from;
            routes_.assign(router_.fabric().size(), std::nullopt);
            router_.for_each_route(from, faults_, [&](const Path& path) { routes_[path.back().node] = path; });
        }
        return std::move(routes_[to]);
    }

    const topology::Router& router_;
    const topology::Faults& faults_;
    std::span<const NodeId> nodes_;
    topology::CostMeter& meter_;
    bool is_all_pairs_;
    std::optional<NodeId> sender_;
    std::vector<std::optional<Path>> routes_;
};

std::vector<Site> sites_at(std::span<const NodeId> nodes) {
    std::vector<Site> sites;
    for (const NodeId node : nodes) sites.push_back({node, node});
    return sites;
}

}  // namespace

void refuse_if_too_large(const Fabric& fabric, Pattern pattern) {
    if (pattern == Pattern::alltoall) check_hops(pattern, hops_of_all_pairs(fabric));
}

Predictor::Predictor(const topology::Router& router, const topology::Faults& faults,
                     const topology::VirtualTorus& ranks, const Settings& settings)
    : router_(router),
      faults_(faults),
      ranks_(ranks),
      settings_(settings),
      network_(&router.fabric(), sites_at(ranks.nodes), faults) {}

std::optional<Method> Predictor::method_for(Pattern pattern, uint64_t bytes) const {
    const std::optional<Task> task = task_of(pattern);
    if (!task || network_.size() < 2) return std::nullopt;
    return choose_method(network_, settings_, *task, order_of(*task), all_bytes(*task, bytes, network_.size()));
}

void Predictor::play(Pattern pattern, uint64_t bytes, Meter& meter) const {
    const int ranks = network_.size();
    if (const std::optional<Method> method = method_for(pattern, bytes)) {
        schedule::play(network_, *method, 0, static_cast<double>(all_bytes(method->task, bytes, ranks)), meter);
    } else if (pattern == Pattern::halo) {
        ranks_.grid.for_each_edge([&](topology::Position one, topology::Position other, size_t) {
            meter.add(static_cast<int>(one), static_cast<int>(other), static_cast<double>(bytes), 1);
            meter.add(static_cast<int>(other), static_cast<int>(one), static_cast<double>(bytes), 1);
        });
        meter.end_round(1, false);
    } else if (pattern == Pattern::ring_allreduce) {
        const uint64_t slice = (bytes + ranks - 1) / ranks;
        for (const bool combines : {true, false}) {
            for (int rank = 0; rank < ranks; ++rank) meter.add(rank, (rank + 1) % ranks, static_cast<double>(slice), 1);
            meter.end_round(ranks - 1, combines);
        }
    }
}

void Predictor::refuse_if_too_large(Pattern pattern, uint64_t bytes) const {
    schedule::refuse_if_too_large(router_.fabric(), pattern);
    const std::optional<Method> method = method_for(pattern, bytes);
    if (method && method->algorithm == Algorithm::pairwise) {
        return check_hops(pattern, hops_of_all_pairs(router_.fabric()));
    }
    HopCounter counter(router_.fabric(), ranks_.nodes, pattern);
    play(pattern, bytes, counter);
}

Prediction Predictor::predict(Pattern pattern, uint64_t bytes, const topology::CostModel& model) const {
    refuse_if_too_large(pattern, bytes);
    const std::optional<Method> method = method_for(pattern, bytes);
    topology::CostMeter costs(router_, model);
    RoutingMeter meter(router_, faults_, ranks_.nodes, costs, method && method->algorithm == Algorithm::pairwise);
    play(pattern, bytes, meter);
    if (!method) return {std::nullopt, costs.estimate()};
    return {method->algorithm, costs.estimate(method->pieces)};
}

topology::VirtualTorus in_listed_order(const topology::Router& router, const topology::Faults& faults,
                                       const topology::Grid& grid) {
    std::vector<std::vector<NodeId>> parts = connected_parts(router, faults);
    const size_t usable = parts.empty() ? 0 : parts.front().size();
    if (usable < grid.size()) {
        throw Error("{} takes {} nodes, and only {} work and reach each other", grid.text(), grid.size(), usable);
    }
    parts.front().resize(grid.size());
    return {grid, std::move(parts.front())};
}

}  // namespace yuba::schedule

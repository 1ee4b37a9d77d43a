#include "discovery/embedding.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace yuba::discovery {
namespace {

using topology::NodeId;
using topology::Shape;

constexpr NodeId nowhere = UINT32_MAX;
constexpr size_t most_hosts = 8192;  // the search recurses once for each
constexpr size_t steps_for_one_shape = 2'000'000;

// Next comes the host with the most cables to those before it. Squares then close early, and expose wrong turns.
std::vector<size_t> placing_order(const Graph& graph) {
    using Rank = std::tuple<int, size_t, size_t>;  // less the cables to earlier hosts; when first met; the host
    std::vector<Rank> ranks(graph.size());
    std::set<Rank> waiting;
    for (size_t host = 0; host < graph.size(); ++host) {
        // A corner makes the best start.
        const size_t cables = graph.neighbours[host].size();
        ranks[host] = {0, cables == 0 ? SIZE_MAX : cables, host};
        if (graph.answered[host]) waiting.insert(ranks[host]);
    }
    std::vector<size_t> order;
    while (!waiting.empty()) {
        order.push_back(std::get<2>(waiting.extract(waiting.begin()).value()));
        for (const size_t other : graph.neighbours[order.back()]) {
            if (waiting.erase(ranks[other]) == 0) continue;
            auto& [cables, first_met, host] = ranks[other];
            if (cables-- == 0) first_met = order.size();
            waiting.insert(ranks[other]);
        }
    }
    return order;
}

class Search {
public:
    Search(const Graph& graph, const Shape& shape, size_t steps)
        : graph_(graph),
          shape_(shape),
          order_(placing_order(graph)),
          nodes_(graph.size(), nowhere),
          is_taken_(graph.size()),
          steps_left_(steps) {
        for (NodeId node = 0; node < shape.size(); ++node) around_.push_back(neighbours_in(shape, node));
    }

    [[nodiscard]] size_t steps_left() const { return steps_left_; }

    std::optional<std::vector<NodeId>> run(Allowance allowance) {
        if (!do_degrees_allow(allowance) || !place(0, allowance)) return std::nullopt;
        NodeId spare = 0;
        for (NodeId& node : nodes_) {
            if (node != nowhere) continue;
            while (is_taken_[spare]) ++spare;
            node = spare++;
        }
        return nodes_;
    }

private:
    [[nodiscard]] bool are_all_known() const { return order_.size() == graph_.size(); }

    // Each flaw changes the number of cables of two hosts by one.
    [[nodiscard]] bool do_degrees_allow(Allowance allowance) const {
        const auto degrees = [](const auto& lists) {
            std::vector<ptrdiff_t> sizes(lists.size());
            std::ranges::transform(lists, sizes.begin(), [](const auto& list) { return std::ssize(list); });
            std::ranges::sort(sizes);
            return sizes;
        };
        const auto found = degrees(graph_.neighbours);
        const auto wanted = degrees(around_);
        ptrdiff_t difference = 0;
        for (size_t i = 0; i < found.size(); ++i) difference += std::abs(found[i] - wanted[i]);
        return !are_all_known() || difference <= 2 * allowance.flaws;
    }

    // Turning and mirroring the shape can bring any node to one of these.
    [[nodiscard]] bool is_fit_start(NodeId node) const {
        for (size_t axis = 0; axis < shape_.dimensions(); ++axis) {
            const auto [length, wraps] = shape_.axes()[axis];
            if (shape_.position(node, axis) > (wraps ? 0 : (length - 1) / 2)) return false;
        }
        return true;
    }

    bool place(size_t index, Allowance allowance) {
        if (index == order_.size()) return true;
        std::vector<NodeId> anchors;  // where the host's neighbours stand so far
        std::vector<NodeId> beside;
        for (const size_t other : graph_.neighbours[order_[index]]) {
            if (nodes_[other] == nowhere) continue;
            anchors.push_back(nodes_[other]);
            for (const NodeId node : around_[nodes_[other]]) {
                if (std::ranges::count(beside, node) == 0) beside.push_back(node);
            }
        }
        if (std::ranges::any_of(beside, [&](NodeId node) { return try_node(index, node, anchors, allowance); })) {
            return true;
        }
        if (std::ssize(anchors) > std::min(allowance.extra, allowance.flaws)) return false;
        for (NodeId node = 0; node < shape_.size() && steps_left_ > 0; ++node) {
            if ((index == 0 && !is_fit_start(node)) || std::ranges::count(beside, node) != 0) continue;
            if (try_node(index, node, anchors, allowance)) return true;
        }
        return false;
    }

    bool try_node(size_t index, NodeId node, const std::vector<NodeId>& anchors, Allowance allowance) {
        if (steps_left_ == 0) return false;
        --steps_left_;
        if (is_taken_[node]) return false;
        int matched = 0;
        int occupied = 0;
        for (const NodeId other : around_[node]) {
            occupied += is_taken_[other] ? 1 : 0;
            matched += static_cast<int>(std::ranges::count(anchors, other));
        }
        const int extra = static_cast<int>(anchors.size()) - matched;
        allowance = {allowance.flaws - extra - (occupied - matched), allowance.extra - extra};

        // The host's other cables must go to the node's free neighbours.
        const size_t host = order_[index];
        const ptrdiff_t excess =
            std::ssize(graph_.neighbours[host]) - std::ssize(anchors) - (std::ssize(around_[node]) - occupied);
        if (std::max<ptrdiff_t>(0, excess) > std::min(allowance.extra, allowance.flaws)) return false;
        if (-excess - std::ssize(nodes_) + std::ssize(order_) > allowance.flaws) return false;

        nodes_[host] = node;
        is_taken_[node] = true;
        if (place(index + 1, allowance)) return true;
        nodes_[host] = nowhere;
        is_taken_[node] = false;
        return false;
    }

    const Graph& graph_;
    const Shape& shape_;
    std::vector<size_t> order_;
    std::vector<std::vector<NodeId>> around_;
    std::vector<NodeId> nodes_;
    std::vector<bool> is_taken_;
    size_t steps_left_;
};

}  // namespace

size_t Graph::cable_count() const {
    size_t ends = 0;
    for (const std::vector<size_t>& list : neighbours) ends += list.size();
    return ends / 2;
}

std::vector<NodeId> neighbours_in(const Shape& shape, NodeId node) {
    std::vector<NodeId> found;
    for (size_t axis = shape.dimensions(); axis-- > 0;) {
        for (const int direction : {+1, -1}) {
            const auto other = shape.step(node, axis, direction);
            if (other && std::ranges::count(found, *other) == 0) found.push_back(*other);
        }
    }
    return found;
}

std::optional<std::vector<NodeId>> embed(const Graph& graph, const Shape& shape, Allowance allowance,
                                         size_t& steps_left) {
    if (graph.size() > most_hosts || steps_left == 0) return std::nullopt;
    const size_t steps = std::min(steps_left, steps_for_one_shape);
    Search search(graph, shape, steps);
    auto nodes = search.run(allowance);
    steps_left -= steps - search.steps_left();
    return nodes;
}

}  // namespace yuba::discovery

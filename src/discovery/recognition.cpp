#include "discovery/recognition.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "discovery/embedding.h"

namespace yuba::discovery {
namespace {

using topology::Axis;
using topology::NodeId;
using topology::Shape;
using Axes = std::vector<Axis>;

constexpr int most_flaws = 4;
constexpr size_t cables_per_flaw = 5;
constexpr size_t fewest_cables_for_a_vacancy = 10;
constexpr std::array<Axis, 3> tofu_group = {{{2, false}, {3, true}, {2, false}}};

// Every list of axes, in every order, whose lengths multiply to `nodes`.
void list_axes(size_t nodes, Axes& axes, std::vector<Axes>& lists) {
    if (nodes == 1) lists.push_back(axes);
    for (uint32_t length = 2; length <= nodes && axes.size() < topology::max_axes; ++length) {
        if (nodes % length != 0) continue;
        for (const bool wraps : {true, false}) {
            if (wraps && length == 2) continue;
            axes.push_back({length, wraps});
            list_axes(nodes / length, axes, lists);
            axes.pop_back();
        }
    }
}

bool ends_in_group(const Axes& axes) {
    return axes.size() >= tofu_group.size() && std::equal(tofu_group.rbegin(), tofu_group.rend(), axes.rbegin());
}

// Axes of length 1 complete a Tofu shape, so that an open axis becomes Y if it can. They change no node's number.
Shape shape_of(Axes axes) {
    if (ends_in_group(axes)) {
        const size_t outer = axes.size() - tofu_group.size();
        if ((outer == 1 || outer == 2) && !axes[0].wraps) axes.insert(axes.begin(), Axis());
        if (outer == 2 && axes[0].wraps && axes[1].wraps) axes.insert(axes.begin() + 1, Axis());
        axes.insert(axes.end() - tofu_group.size(), topology::max_axes - axes.size(), Axis());
    }
    return Shape(axes);
}

// One order for each set of axes: the longest first, and Tofu's group last.
Axes in_usual_order(Axes axes) {
    std::ranges::sort(axes, std::greater(), [](const Axis& axis) { return std::pair(axis.length, axis.wraps); });
    if (std::ranges::count(axes, tofu_group[0]) < 2 || std::ranges::count(axes, tofu_group[1]) == 0) return axes;
    for (const Axis& axis : tofu_group) axes.erase(std::ranges::find(axes, axis));
    axes.insert(axes.end(), tofu_group.begin(), tofu_group.end());
    return axes;
}

ptrdiff_t count_cables(const Axes& axes, size_t nodes) {
    size_t cables = 0;
    for (const Axis& axis : axes) cables += nodes / axis.length * (axis.wraps ? axis.length : axis.length - 1);
    return static_cast<ptrdiff_t>(cables);
}

class Recogniser {
public:
    explicit Recogniser(const Graph& graph)
        : graph_(graph), silent_(std::ranges::count(graph.answered, false)), in_order_(graph.size()) {
        std::iota(in_order_.begin(), in_order_.end(), 0);
        Axes none;
        list_axes(graph.size(), none, candidates_);
        // Where silent hosts hide the difference, a ring is likelier than a line.
        std::ranges::stable_sort(candidates_, {}, [&](const Axes& axes) {
            return std::tuple(-count_cables(axes, graph.size()), !ends_in_group(axes), axes.size());
        });
    }

    std::optional<Recognition> with_at_most(int most) {
        auto found = fewest_flaws(most);
        if (!found || found->extra.size() <= found->missing.size()) return found;
        // Plugs in the wrong sockets are likelier than cables that were bought for nothing.
        std::erase_if(candidates_, [&](const Axes& axes) { return surplus(axes) != 0; });
        return fewest_flaws(most).value_or(*found);
    }

private:
    std::optional<Recognition> fewest_flaws(int most) {
        for (int flaws = 0; flaws <= most; ++flaws) {
            for (const Axes& axes : candidates_) {
                if (!could_fit(axes, flaws)) continue;
                if (auto found = compare(shape_of(axes), in_order_, flaws)) return found;
            }
            for (const Axes& axes : candidates_) {
                if (!could_fit(axes, flaws) || axes != in_usual_order(axes)) continue;
                const Shape shape = shape_of(axes);
                const int extra = silent_ > 0 ? flaws : static_cast<int>(flaws - surplus(axes)) / 2;
                if (const auto nodes = embed(graph_, shape, {flaws, extra}, steps_left_)) {
                    return compare(shape, *nodes, flaws);
                }
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] ptrdiff_t surplus(const Axes& axes) const {
        return count_cables(axes, graph_.size()) - static_cast<ptrdiff_t>(graph_.cable_count());
    }

    // Missing less extra cables make up the surplus, together with those of the silent hosts.
    [[nodiscard]] bool could_fit(const Axes& axes, int flaws) const {
        const ptrdiff_t more = surplus(axes);
        if (silent_ == 0) return std::abs(more) <= flaws && (flaws - more) % 2 == 0;
        return more >= -flaws && more <= flaws + silent_ * 2 * std::ssize(axes);
    }

    [[nodiscard]] std::optional<Recognition> compare(const Shape& shape, const std::vector<NodeId>& nodes,
                                                     size_t most) const {
        Recognition found{shape, nodes, {}, {}};
        std::vector<size_t> host_at(nodes.size());
        for (size_t host = 0; host < nodes.size(); ++host) host_at[nodes[host]] = host;
        for (size_t host = 0; host < nodes.size(); ++host) {
            if (!graph_.answered[host]) continue;
            for (const size_t other : graph_.neighbours[host]) {
                if (host < other && shape.distance(nodes[host], nodes[other]) != 1)
                    found.extra.emplace_back(host, other);
            }
            for (const NodeId node : neighbours_in(shape, nodes[host])) {
                const size_t other = host_at[node];
                if (host < other && graph_.answered[other] && std::ranges::count(graph_.neighbours[host], other) == 0) {
                    found.missing.emplace_back(host, other);
                }
            }
            if (found.missing.size() + found.extra.size() > most) return std::nullopt;
        }
        return found;
    }

    const Graph& graph_;
    ptrdiff_t silent_;
    std::vector<NodeId> in_order_;
    std::vector<Axes> candidates_;
    size_t steps_left_ = 20'000'000;  // about a second, however odd the cabling
};

// A host that is known to be broken is often left off the list.
std::optional<Recognition> with_vacancy(Graph graph) {
    graph.answered.push_back(false);
    graph.neighbours.emplace_back();
    auto found = Recogniser(graph).with_at_most(0);
    if (found) found->nodes.pop_back();
    return found;
}

}  // namespace

std::optional<Recognition> recognise_shape(const Cabling& cabling) {
    Graph graph{cabling.answered, std::vector<std::vector<size_t>>(cabling.answered.size())};
    for (const auto& [one, other] : cabling.cables) {
        if (std::ranges::count(graph.neighbours[one], other) != 0) continue;
        graph.neighbours[one].push_back(other);
        graph.neighbours[other].push_back(one);
    }
    const size_t cables = graph.cable_count();
    if (cables == 0 || 2 * std::ranges::count(graph.answered, true) <= std::ssize(graph.answered)) return std::nullopt;

    if (auto flawless = Recogniser(graph).with_at_most(0)) return flawless;
    if (cables >= fewest_cables_for_a_vacancy) {
        if (auto found = with_vacancy(graph)) return found;
    }
    return Recogniser(graph).with_at_most(std::min(most_flaws, static_cast<int>(cables / cables_per_flaw)));
}

}  // namespace yuba::discovery

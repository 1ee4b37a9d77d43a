#include "topology/ring.h"

#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>

#include "topology/grid.h"

namespace yuba::topology {
namespace {

constexpr uint32_t none = UINT32_MAX;

// A snake through a mesh or torus, which crosses it along one axis again and again. Each crossing is a line.
struct Lines {
    std::vector<Vertex> snake;
    size_t length = 1;
};

// Rings of three allow every length. Other rings, and pairs, at least leave no vertex over.
std::vector<size_t> axes_by_merit(const std::optional<Shape>& shape) {
    std::vector<size_t> order(shape ? shape->dimensions() : 1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](size_t axis) {
        const auto [length, wraps] = shape->axes()[axis];
        return std::tuple(length == 3 && wraps, wraps && length % 2 == 1, length % 2 == 0, length > 1, axis);
    });
    while (order.size() > 1 && shape->axes()[order.back()].length == 1) order.pop_back();
    return order;
}

// Without a shape, each vertex is a line.
Lines lines_along(size_t along, const Graph& graph, const std::optional<Shape>& shape) {
    if (!shape) return {Grid::torus(std::array{graph.size()}).snake()};
    std::vector<size_t> order(shape->dimensions());
    std::iota(order.begin(), order.end(), 0);
    std::erase(order, along);
    order.push_back(along);

    std::vector<Axis> axes(order.size());
    std::ranges::transform(order, axes.begin(), [&](size_t axis) { return shape->axes()[axis]; });
    const Grid turned(axes);
    Lines lines{turned.snake(), axes.back().length};
    for (Vertex& place : lines.snake) {
        Vertex vertex = 0;
        for (size_t i = 0; i < order.size(); ++i) vertex += turned.coordinate(place, i) * shape->stride(order[i]);
        place = vertex;
    }
    return lines;
}

Lines best_lines(const Graph& graph, const std::optional<Shape>& shape) {
    return lines_along(axes_by_merit(shape)[0], graph, shape);
}

// Covers a graph with short rings, and merges them. Two rings that have an edge each on opposite sides of a square
// become one by taking its other two sides instead.
//
// Lines that are rings of three offer three such edges, and the snake needs two of them, one towards each neighbouring
// line. A line that lost a vertex has one edge, which serves twice. If that line merges first, every later merge finds
// at most one edge gone on either side, and the third is free on both.
class Merger {
public:
    Merger(const Graph& graph, std::span<const Vertex> snake, size_t line_length)
        : graph_(graph),
          snake_(snake),
          line_length_(line_length),
          line_of_(graph.size(), none),
          mates_(graph.size()),
          rings_(graph.size()) {
        for (size_t i = 0; i < snake.size(); ++i) {
            if (graph.has(snake[i])) line_of_[snake[i]] = i / line_length;
            mates_[snake[i]] = {snake[i], snake[i]};
        }
    }

    Ring merge_all() && {
        const size_t lines = snake_.size() / line_length_;
        std::vector<bool> is_whole(lines);
        for (size_t i = 0; i < lines; ++i) is_whole[i] = close_if_ring(line(i));
        for (size_t i = 0; i < lines; ++i) {
            if (!is_whole[i]) cover_broken(line(i));
        }
        for (const bool easy : {false, true}) {
            for (size_t i = 0; i + 1 < lines; ++i) {
                if ((is_whole[i] && is_whole[i + 1] && fully_joined(i)) == easy) merge_with_others(line(i), i + 1);
            }
        }
        while (merge_with_others(snake_, none)) continue;
        return largest();
    }

private:
    [[nodiscard]] std::span<const Vertex> line(size_t i) const {
        return snake_.subspan(i * line_length_, line_length_);
    }

    // The snake turns round between lines.
    [[nodiscard]] bool fully_joined(size_t i) const {
        const auto joined = [&](Vertex one, Vertex other) { return graph_.joins(one, other); };
        return std::equal(line(i).begin(), line(i).end(), line(i + 1).rbegin(), joined);
    }

    void close(std::span<const Vertex> run) {
        for (size_t i = 0; i < run.size(); ++i) {
            mates_[run[i]] = {run[(i + 1) % run.size()], run[(i + run.size() - 1) % run.size()]};
            rings_.union_set(run[0], run[i]);
        }
    }

    bool close_if_ring(std::span<const Vertex> run) {
        for (size_t i = 0; i < run.size(); ++i) {
            if (!graph_.joins(run[i], run[(i + 1) % run.size()])) return false;
        }
        close(run);
        return true;
    }

    void cover_broken(std::span<const Vertex> broken) {
        const auto is_gap = [&](Vertex one, Vertex other) { return !graph_.joins(one, other); };
        std::vector<Vertex> rest(broken.begin(), broken.end());
        std::ranges::sort(rest);  // so that the pairs of neighbouring lines lie side by side
        if (const auto gap = std::ranges::adjacent_find(rest, is_gap); gap != rest.end()) {
            if (graph_.joins(rest.back(), rest.front())) std::rotate(rest.begin(), gap + 1, rest.end());
        }
        if (rest.size() > 2 && std::ranges::adjacent_find(rest, is_gap) == rest.end()) {
            // The line lacks only the edge that would close it, which is just the one that this merge takes out.
            const auto square = find_square(rest.front(), rest.back(), none);
            if (square && line_of_[(*square)[2]] != line_of_[rest.front()]) {
                close(rest);
                return merge(*square);
            }
        }
        for (size_t i = 0; i + 1 < rest.size(); ++i) {
            if (close_if_ring(std::span(rest).subspan(i, 2))) ++i;
        }
    }

    // The edge 0-1 of one ring lies opposite the edge 2-3 of another.
    using Square = std::array<Vertex, 4>;

    std::optional<Square> find_square(Vertex one, Vertex mate, uint32_t only_line) {
        const auto is_allowed = [&](Vertex vertex) {
            return line_of_[vertex] != none && (only_line == none || line_of_[vertex] == only_line);
        };
        for (const Vertex other : graph_.neighbours(one)) {
            if (!is_allowed(other) || rings_.find_set(other) == rings_.find_set(one)) continue;
            for (const Vertex its_mate : mates_[other]) {
                if (is_allowed(its_mate) && graph_.joins(mate, its_mate)) return Square{one, mate, other, its_mate};
            }
        }
        return std::nullopt;
    }

    void merge(const Square& square) {
        for (size_t corner = 0; corner < square.size(); ++corner) {
            *std::ranges::find(mates_[square[corner]], square[corner ^ 1]) = square[corner ^ 2];
        }
        rings_.union_set(square[0], square[2]);
    }

    bool merge_with_others(std::span<const Vertex> vertices, uint32_t only_line) {
        bool merged = false;
        for (const Vertex vertex : vertices) {
            for (size_t side = 0; side < 2; ++side) {
                if (const auto square = find_square(vertex, mates_[vertex][side], only_line)) {
                    merge(*square);
                    merged = true;
                }
            }
        }
        return merged;
    }

    Ring largest() {
        std::vector<uint32_t> sizes(graph_.size());
        for (const Vertex vertex : snake_) sizes[rings_.find_set(vertex)] += graph_.has(vertex) ? 1 : 0;
        const Vertex start = *std::ranges::max_element(snake_, [&](Vertex one, Vertex other) {
            return sizes[rings_.find_set(one)] < sizes[rings_.find_set(other)];
        });
        Ring ring(sizes[rings_.find_set(start)]);
        Vertex previous = std::max(mates_[start][0], mates_[start][1]);
        Vertex vertex = start;
        for (Vertex& place : ring) {
            place = vertex;
            vertex = mates_[vertex][mates_[vertex][0] == previous ? 1 : 0];
            previous = place;
        }
        return ring;
    }

    const Graph& graph_;
    std::span<const Vertex> snake_;
    size_t line_length_;
    std::vector<uint32_t> line_of_;
    std::vector<std::array<Vertex, 2>> mates_;  // a vertex's two neighbours in its ring
    boost::disjoint_sets_with_storage<> rings_;
};

// Backtracks through a small graph's paths for a longer ring than it is given. This finds those that have no squares.
class RingSearch {
public:
    RingSearch(const Graph& graph, Ring best) : graph_(graph), best_(std::move(best)), place_(graph.size(), none) {}

    Ring run(std::span<const Vertex> vertices) && {
        most_ = std::ranges::count_if(vertices, [&](Vertex vertex) { return graph_.neighbours(vertex).size() > 1; });
        for (const Vertex start : vertices) extend(start);
        return std::move(best_);
    }

private:
    void extend(Vertex end) {
        if (steps_left_ == 0 || best_.size() >= most_) return;
        --steps_left_;
        place_[end] = path_.size();
        path_.push_back(end);
        std::vector<std::pair<size_t, Vertex>> choices;  // the most hemmed in first, lest it be left behind
        for (const Vertex next : graph_.neighbours(end)) {
            if (place_[next] == none) {
                const auto is_free = [&](Vertex vertex) { return place_[vertex] == none; };
                choices.emplace_back(std::ranges::count_if(graph_.neighbours(next), is_free), next);
            } else if (path_.size() - place_[next] > best_.size()) {
                best_.assign(path_.begin() + place_[next], path_.end());
            }
        }
        std::ranges::sort(choices);
        for (const auto& choice : choices) extend(choice.second);
        path_.pop_back();
        place_[end] = none;
    }

    const Graph& graph_;
    Ring best_;
    std::vector<Vertex> path_;
    std::vector<uint32_t> place_;  // in the path
    size_t most_ = 0;
    size_t steps_left_ = 10'000;
};

// Takes up to `count` short cuts, each past `skipped` vertices.
void cut_corners(const Graph& graph, Ring& ring, size_t skipped, size_t count) {
    Ring shorter;
    for (const Vertex vertex : ring) {
        for (; count > 0 && shorter.size() > skipped && graph.joins(shorter[shorter.size() - skipped - 1], vertex);
             --count) {
            shorter.resize(shorter.size() - skipped);
        }
        shorter.push_back(vertex);
    }
    ring = std::move(shorter);
}

void shorten(const Graph& graph, Ring& ring, size_t length) {
    for (int idle_rounds = 0; ring.size() > length && idle_rounds < 2;) {
        const size_t before = ring.size();
        cut_corners(graph, ring, 1, (ring.size() - length) % 2);
        cut_corners(graph, ring, 2, (ring.size() - length) / 2);
        cut_corners(graph, ring, 1, ring.size() - length);
        std::rotate(ring.begin(), ring.begin() + std::ssize(ring) / 2, ring.end());
        idle_rounds = ring.size() == before ? idle_rounds + 1 : 0;
    }
}

Ring longest_along(const Lines& lines, const Graph& graph) {
    constexpr size_t most_to_search = 1024;
    Ring ring = Merger(graph, lines.snake, lines.length).merge_all();
    const std::vector<Vertex> vertices = graph.vertices();
    return vertices.size() > most_to_search ? ring : RingSearch(graph, std::move(ring)).run(vertices);
}

Ring ring_of_length(const Graph& graph, const Lines& lines, size_t length) {
    // As few lines as will do, to keep the ring compact.
    for (size_t taken = (length + lines.length - 1) / lines.length * lines.length;; taken *= 2) {
        const bool takes_all = taken >= lines.snake.size();
        Ring ring = takes_all ? longest_along(lines, graph)
                              : Merger(graph, std::span(lines.snake).first(taken), lines.length).merge_all();
        shorten(graph, ring, length);
        if (ring.size() == length) return ring;
        if (takes_all) return {};
    }
}

std::vector<Vertex> path_of_length(const Graph& graph, const Lines& lines, size_t length) {
    std::vector<Vertex> path;
    for (const Vertex vertex : lines.snake) {
        if (!path.empty() && !graph.joins(path.back(), vertex)) path.clear();
        if (graph.has(vertex)) path.push_back(vertex);
        if (path.size() == length) return path;
    }
    path = longest_along(lines, graph);
    path.resize(path.size() < length ? 0 : length);
    return path;
}

// Lists the tree under a vertex so that it ends next to where it began: every other level on the way back up.
void append_tree(Vertex root, const std::vector<std::vector<Vertex>>& children, std::vector<Vertex>& order) {
    std::vector<std::pair<Vertex, size_t>> stack = {{root, 0}};
    while (!stack.empty()) {
        const auto [vertex, done] = stack.back();
        if (done == (stack.size() % 2 == 1 ? 0 : children[vertex].size())) order.push_back(vertex);
        if (done == children[vertex].size()) {
            stack.pop_back();
        } else {
            ++stack.back().second;
            stack.emplace_back(children[vertex][done], 0);
        }
    }
}

}  // namespace

Ring longest_ring(const Graph& graph, const std::optional<Shape>& shape) {
    return longest_along(best_lines(graph, shape), graph);
}

Ring ring_for(Axis axis, const Graph& graph, const std::optional<Shape>& shape) {
    if (graph.vertices().size() < axis.length) return {};
    for (const size_t along : axes_by_merit(shape)) {
        const Lines lines = lines_along(along, graph, shape);
        Ring ring = axis.wraps ? ring_of_length(graph, lines, axis.length) : path_of_length(graph, lines, axis.length);
        if (!ring.empty()) return ring;
    }
    return {};
}

std::vector<Vertex> tour_of_first(size_t count, Graph graph, const std::optional<Shape>& shape) {
    const Lines lines = best_lines(graph, shape);
    size_t found = 0;
    for (const Vertex vertex : lines.snake) {
        if (graph.has(vertex) && ++found > count) graph.remove(vertex);
    }
    if (found < count) return {};

    std::vector<Vertex> order;
    std::vector<bool> seen(graph.size());
    std::vector<std::vector<Vertex>> children(graph.size());
    const auto append_with_trees = [&](const Ring& roots) {
        for (const Vertex root : roots) seen[root] = true;
        std::vector<Vertex> queue = roots;
        for (size_t next = 0; next < queue.size(); ++next) {
            for (const Vertex neighbour : graph.neighbours(queue[next])) {
                if (seen[neighbour]) continue;
                seen[neighbour] = true;
                children[queue[next]].push_back(neighbour);
                queue.push_back(neighbour);
            }
        }
        for (const Vertex root : roots) append_tree(root, children, order);
    };
    append_with_trees(longest_along(lines, graph));
    for (const Vertex vertex : lines.snake) {
        if (graph.has(vertex) && !seen[vertex]) append_with_trees({vertex});
    }
    return order;
}

}  // namespace yuba::topology

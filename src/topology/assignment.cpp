#include "topology/assignment.h"

#include <random>

namespace yuba::topology {
namespace {

class Backtracker {
public:
    Backtracker(const Grid& grid, const Graph& graph)
        : pattern_(pattern_of(grid)),
          graph_(graph),
          all_(graph.vertices()),
          vertices_(grid.size(), unplaced),
          is_taken_(graph.size()) {
        // Whichever has the most neighbours placed goes next, so that a wrong choice shows soon.
        std::vector<int> placed_neighbours(grid.size());
        while (order_.size() < grid.size()) {
            const auto next = std::ranges::max_element(placed_neighbours);
            *next = INT32_MIN;
            order_.push_back(next - placed_neighbours.begin());
            for (const Flow flow : pattern_[order_.back()]) ++placed_neighbours[flow.peer];
        }
    }

    std::optional<std::vector<Vertex>> run() && {
        return place(0) ? std::optional(std::move(vertices_)) : std::nullopt;
    }

private:
    static constexpr Vertex unplaced = UINT32_MAX;

    // Each with the number of its free neighbours.
    [[nodiscard]] std::vector<std::pair<size_t, Vertex>> choices_for(Position position) const {
        std::vector<Vertex> placed;
        for (const Flow flow : pattern_[position]) {
            if (vertices_[flow.peer] != unplaced) placed.push_back(vertices_[flow.peer]);
        }
        std::vector<std::pair<size_t, Vertex>> choices;
        for (const Vertex vertex : placed.empty() ? std::span(all_) : graph_.neighbours(placed[0])) {
            if (is_taken_[vertex]) continue;
            if (!std::ranges::all_of(placed, [&](Vertex other) { return graph_.joins(vertex, other); })) continue;
            const size_t free =
                std::ranges::count_if(graph_.neighbours(vertex), [&](Vertex other) { return !is_taken_[other]; });
            if (free + placed.size() >= pattern_[position].size()) choices.emplace_back(free, vertex);
        }
        std::ranges::sort(choices);
        return choices;
    }

    bool place(size_t count) {
        if (count == order_.size()) return true;
        const Position position = order_[count];
        for (const auto& [free, vertex] : choices_for(position)) {
            if (steps_left_ == 0) break;
            --steps_left_;
            vertices_[position] = vertex;
            is_taken_[vertex] = true;
            if (place(count + 1)) return true;
            is_taken_[vertex] = false;
        }
        vertices_[position] = unplaced;
        return false;
    }

    Flows pattern_;
    const Graph& graph_;
    std::vector<Vertex> all_;
    std::vector<Position> order_;
    std::vector<Vertex> vertices_;
    std::vector<bool> is_taken_;
    size_t steps_left_ = 200'000;
};

int64_t strain_at(size_t talker, const Flows& pattern, const DistanceTable& distances,
                  std::span<const uint32_t> sites) {
    int64_t sum = 0;
    if (talker >= pattern.size()) return sum;
    for (const auto [peer, amount] : pattern[talker]) {
        const int64_t distance = distances.at(sites[talker], sites[peer]);
        sum += amount * distance * distance;
    }
    return sum;
}

}  // namespace

Flows pattern_of(const Grid& grid) {
    Flows pattern(grid.size());
    grid.for_each_edge([&](Position one, Position other, size_t) {
        pattern[one].push_back({other, 1});
        pattern[other].push_back({one, 1});
    });
    return pattern;
}

std::optional<std::vector<Vertex>> embed_by_backtracking(const Grid& grid, const Graph& graph) {
    return grid.size() > max_searched_nodes ? std::nullopt : Backtracker(grid, graph).run();
}

void relax(const Flows& pattern, const DistanceTable& distances, std::vector<uint32_t>& sites,
           std::span<const size_t> kinds) {
    uint32_t heaviest = 0;
    for (const auto& row : pattern) {
        for (const Flow flow : row) heaviest = std::max(heaviest, flow.amount);
    }
    const int64_t steps = std::min<int64_t>(1'000'000, 200 * std::ssize(pattern) * std::ssize(sites));
    int64_t total = 0;
    for (size_t talker = 0; talker < pattern.size(); ++talker) total += strain_at(talker, pattern, distances, sites);
    const int64_t first_tolerance = std::max(int64_t{12} * heaviest, total / std::ssize(pattern));

    std::minstd_rand random;
    std::vector<uint32_t> trial = sites;
    int64_t above_best = 0;
    for (int64_t left = steps; left > 0; --left) {
        const size_t one = random() % pattern.size();
        const size_t other = random() % sites.size();
        if (!kinds.empty() && kinds[one] != kinds[other]) continue;
        const auto strain_of_both = [&] {
            return strain_at(one, pattern, distances, trial) + strain_at(other, pattern, distances, trial);
        };
        const int64_t before = strain_of_both();
        std::swap(trial[one], trial[other]);
        const int64_t rise = strain_of_both() - before;
        if (rise > first_tolerance * left / steps) {
            std::swap(trial[one], trial[other]);
        } else if ((above_best += rise) < 0) {
            above_best = 0;
            sites = trial;
        }
    }
}

}  // namespace yuba::topology

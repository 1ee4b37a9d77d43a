#pragma once

#include <optional>
#include <span>
#include <vector>

#include "topology/grid.h"
#include "topology/wiring.h"

// Searches that assign things which talk to each other to the nodes of any small graph. Each takes a bounded number of
// steps, and gives the same answer every time.
namespace yuba::topology {

inline constexpr size_t max_searched_nodes = 1024;

struct Flow {
    uint32_t peer;
    uint32_t amount;
};
using Flows = std::vector<std::vector<Flow>>;  // for each talker; both ends list their traffic

Flows pattern_of(const Grid& grid);

// A vertex for each position, such that all neighbours are joined.
std::optional<std::vector<Vertex>> embed_by_backtracking(const Grid& grid, const Graph& graph);

// Anneals to lower the strain: traffic times the square of its distance, so one long way is worse than several short.
// `sites` has each row of the table once: the talkers' first, and then the spare ones.
// If `kinds` are given, only talkers of one kind change places.
void relax(const Flows& pattern, const DistanceTable& distances, std::vector<uint32_t>& sites,
           std::span<const size_t> kinds = {});

}  // namespace yuba::topology

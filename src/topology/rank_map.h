#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/grid.h"

// Which node of a job's shape each rank runs on, in the ways that Fujitsu's MPI offers.
namespace yuba::topology {

inline constexpr size_t max_mapped_ranks = 1 << 24;

struct RankOrder {
    bool by_node = false;      // one rank to each node in turn; or else by chip, which fills a node first
    std::string axes = "XYZ";  // the first runs fastest
};

struct RankMap {
    Grid grid;
    std::vector<Position> positions;  // of each rank
    std::vector<NodeId> nodes{};      // of each position; empty without a fabric
};

// By chip, every node but the last few is filled to the least count that makes room for all.
RankMap deal_ranks(const Grid& grid, const RankOrder& order, size_t ranks);

// A line "(x,y,z)" for each rank. Without a grid, the job's shape is the least torus that holds them all.
// An error begins with "`source`:LINE: ".
RankMap parse_vcoords(std::string_view text, std::string_view source, const std::optional<Grid>& grid);

// The form in which a job's description carries it.
std::string encode(const RankMap& map);
RankMap decode_rank_map(const std::string& text);

}  // namespace yuba::topology

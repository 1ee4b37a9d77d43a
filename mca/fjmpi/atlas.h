#pragma once

#include <optional>
#include <vector>

#include "topology/rank_map.h"

namespace yuba::mca::fjmpi {

// Where the ranks of MPI_COMM_WORLD run. Without a job shape, its hosts form a ring in the order of their first ranks.
class Atlas {
public:
    // Needs MPI, but no other rank.
    static const Atlas& of_this_job();

    [[nodiscard]] const topology::Grid& grid() const { return map_.grid; }
    [[nodiscard]] static bool is_view(int view);
    [[nodiscard]] size_t dimensions(int view) const;
    // None if the view needs the fabric, and the rank's host is not in it.
    [[nodiscard]] std::optional<topology::Coordinates> coordinates(int world_rank, int view) const;

private:
    Atlas();

    topology::RankMap map_;
    std::vector<std::optional<topology::Coordinates>> physical_;  // of each position
    topology::Coordinates origin_{};
};

}  // namespace yuba::mca::fjmpi

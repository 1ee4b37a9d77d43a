#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

// What mpirun's arguments say about a job's ranks, and how to make them say where each rank runs.
namespace yuba::cli {

// Each rank's host is named on mpirun's command line, whose length the kernel limits.
inline constexpr size_t max_placed_ranks = 1 << 15;

struct RankRequest {
    std::optional<size_t> ranks;  // of all the job's programs
    std::optional<size_t> ranks_per_node;
    bool oversubscribes = false;
};

// Throws if the arguments place the ranks in a way of their own.
RankRequest read_rank_request(std::span<const std::string> mpirun_arguments);

std::vector<std::string> with_rank_count(std::span<const std::string> mpirun_arguments, size_t ranks);
std::vector<std::string> with_host_of_each_rank(std::span<const std::string> mpirun_arguments,
                                                std::span<const std::string> hosts);

}  // namespace yuba::cli

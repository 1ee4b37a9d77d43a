#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// The names of the algorithms between hosts, and of what each can do. src/schedule has the algorithms themselves.
namespace yuba {

// What the hosts do together. A barrier is an allreduce.
enum class Task : uint8_t { broadcast, reduce, allreduce, scan, reduce_scatter, allgather, gather, scatter, alltoall };
inline constexpr auto task_names = std::to_array<std::string_view>(
    {"bcast", "reduce", "allreduce", "scan", "reduce_scatter", "allgather", "gather", "scatter", "alltoall"});

// In the order of their counters.
enum class Algorithm : uint8_t {
    doubling,
    ring,
    tree,
    sliced_ring,
    binomial,
    virtual_tree,
    disjoint_trees,
    flood,
    bruck,
    pairwise,
    direct,
};
inline constexpr auto algorithm_names =
    std::to_array<std::string_view>({"doubling", "ring", "tree", "sliced_ring", "binomial", "virtual_tree",
                                     "disjoint_trees", "flood", "bruck", "pairwise", "direct"});

inline std::string_view name_of(Task task) { return task_names[static_cast<size_t>(task)]; }
inline std::string_view name_of(Algorithm algorithm) { return algorithm_names[static_cast<size_t>(algorithm)]; }

std::span<const Algorithm> algorithms_for(Task task);

// By task.
using ForcedAlgorithms = std::array<std::optional<Algorithm>, task_names.size()>;

// Takes "auto", or a list such as "bruck,bcast=ring", in lower case. Throws an Error that says what it expects.
ForcedAlgorithms parse_forced_algorithms(std::string_view text);

}  // namespace yuba

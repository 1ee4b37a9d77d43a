#pragma once

#include <vector>

#include "schedule/plan.h"

namespace yuba::schedule {

// The reductions stand together, and from reduce_scatter on, a buffer has a block for each rank.
enum class Collective : uint8_t {
    barrier,
    broadcast,
    reduce,
    allreduce,
    scan,
    exclusive_scan,
    reduce_scatter,
    allgather,
    gather,
    scatter,
    alltoall,
    // In these, only the two ends of a block know its size.
    uneven_gather,
    uneven_scatter,
    uneven_alltoall,
};
inline constexpr size_t collective_count = static_cast<size_t>(Collective::uneven_alltoall) + 1;

// What the order of operands means to an operation.
enum class Order : uint8_t {
    any,    // nothing, as with integers
    fixed,  // its rounding, so the order may depend only on the ranks, the bytes and the declared graph
    ranks,  // everything: it does not commute
};

struct Block {
    ptrdiff_t offset = 0;
    size_t size = 0;

    bool operator==(const Block&) const = default;
};

// All that a plan depends on besides the ranks' layout: a collective's arguments, in bytes and without addresses.
struct Call {
    Collective collective{};
    Order order = Order::any;
    // The rank's own contribution stands in the output, where MPI_IN_PLACE puts it. A scatter's root wants no output.
    // Never set for an all-to-all or a reduce-scatter.
    bool in_place = false;
    int root = 0;
    size_t bytes = 0;             // of the vector, or of this rank's own block
    size_t element_size = 1;      // a reduction is cut only at multiples of this
    size_t accumulator_size = 0;  // of one element, if the sum is to be exact
    // A buffer with a block for each rank lists them, or else has blocks of `bytes` that begin `stride` apart.
    size_t stride = 0;
    std::vector<Block> input_blocks{};
    std::vector<Block> output_blocks{};

    bool operator==(const Call&) const = default;
};

}  // namespace yuba::schedule

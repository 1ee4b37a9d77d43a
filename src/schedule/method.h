#pragma once

#include <memory>

#include "base/algorithms.h"
#include "schedule/flow.h"

namespace yuba::schedule {

// An algorithm, with all that nodes must agree on to run it.
struct Method {
    Task task{};
    Algorithm algorithm{};
    Order order = Order::any;
    int tiers = 0;      // of the virtual tree
    size_t pieces = 1;  // into which each tree's share is cut

    // Then forest_of says where the data goes.
    [[nodiscard]] bool follows_trees() const;
    [[nodiscard]] bool is_pipelined() const { return follows_trees() && task != Task::gather && task != Task::scatter; }
    [[nodiscard]] bool keeps_order() const;
};

constexpr Counter counter_of(Algorithm algorithm) {
    return static_cast<Counter>(static_cast<int>(Counter::doubling_gates) + static_cast<int>(algorithm));
}
static_assert(counter_of(Algorithm::direct) == Counter::direct_gates);

// An allreduce and a scan have roots of their own.
std::shared_ptr<const Forest> forest_of(const Network& network, const Method& method, int root);
// For sliced_ring, bruck and flood.
std::shared_ptr<const Flow> flow_of(const Network& network, Algorithm algorithm, int node);

}  // namespace yuba::schedule

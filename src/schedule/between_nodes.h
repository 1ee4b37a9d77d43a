#pragma once

#include <span>

#include "base/settings.h"
#include "schedule/builder.h"
#include "schedule/call.h"
#include "schedule/network.h"

// The collectives among nodes that exchange messages. Each function chooses an algorithm, alike on all nodes, and
// writes one node's steps. It starts in strand 0 and leaves the builder there. Where there is an input and an output,
// they may be the same region.
namespace yuba::schedule {

// One node among two or more.
struct Party {
    Builder& builder;
    const Network& network;
    const Settings& settings;
    std::span<const int> ranks;  // who acts for each node
    int node;
    Order order = Order::any;  // Order::ranks keeps operands in the order of the nodes
    size_t element_size = 1;
};

void broadcast(const Party& party, Region data, int root);
// Only the root has an output.
void reduce(const Party& party, Region input, Region output, int root);
// All nodes get the same bits.
void allreduce(const Party& party, Region input, Region output);
// An exclusive scan leaves node 0's output alone.
void scan(const Party& party, Region input, Region output, bool is_exclusive);

// In these four, `all` holds a block for each node, end to end. All nodes know the `sizes`, of which any may be 0.
// `own` is apart from `all`, or else is the node's block in it.
void reduce_scatter(const Party& party, std::span<const size_t> sizes, Region all, Region own);  // only reads `all`
void allgather(const Party& party, std::span<const size_t> sizes, Region own, Region all);
void gather(const Party& party, std::span<const size_t> sizes, Region own, Region all, int root);   // `all` at the root
void scatter(const Party& party, std::span<const size_t> sizes, Region all, Region own, int root);  // likewise

// These two take a region for each node, this one included; the outgoing are apart from the incoming.
// All regions have one size.
void alltoall(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming);
// Only the two ends know a region's size, and most may be empty.
void exchange(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming);

}  // namespace yuba::schedule

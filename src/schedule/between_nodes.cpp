#include "schedule/between_nodes.h"

#include "schedule/choice.h"
#include "schedule/doubling.h"
#include "schedule/exchanges.h"
#include "schedule/flow_steps.h"
#include "schedule/pipelines.h"
#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// Striping a message over longer paths would only take cables from the others.
bool fills_all_cables(const Cabling& cabling, Algorithm algorithm) {
    if (!cabling.has_all_cables()) return false;
    if (algorithm == Algorithm::pairwise) return cabling.has_relayed_ways();
    return cabling.is_one_group() && (algorithm == Algorithm::disjoint_trees || algorithm == Algorithm::flood);
}

Method choose(const Party& party, Task task, Order order, size_t bytes) {
    const Method method = choose_method(party.network, party.settings, task, order, bytes);
    party.builder.note_algorithm(counter_of(method.algorithm));
    party.builder.be_frugal(fills_all_cables(party.network.cabling(), method.algorithm));
    return method;
}

size_t sum_of(std::span<const size_t> sizes) { return std::accumulate(sizes.begin(), sizes.end(), size_t{0}); }

std::vector<Region> blocks_in(Region all, std::span<const size_t> sizes) {
    std::vector<Region> blocks;
    size_t offset = 0;
    for (const size_t size : sizes) {
        blocks.push_back(all.part(offset, size));
        offset += size;
    }
    return blocks;
}

std::vector<Region> equal_blocks_in(const Party& party, Region all) {
    return all_slices_of(all, party.element_size, party.network.size());
}

// Every node sends each block to its owner, which combines them in the order of the nodes.
void reduce_scatter_pairwise(const Party& party, std::span<const Region> blocks, Region own) {
    std::vector<Region> operands(blocks.size());
    for (int node = 0; node < std::ssize(operands); ++node) {
        operands[node] = node == party.node ? blocks[node] : party.builder.scratch(own.size);
    }
    exchange_pairwise(party, blocks, operands);
    Region sum = operands.front();
    for (size_t node = 1; node < operands.size(); ++node) {
        const Region spare = operands[party.node == 0 ? 1 : 0];
        const Region target = node + 1 == operands.size() ? own : spare;
        party.builder.combine(target, sum, operands[node]);
        sum = target;
    }
}

// A node's part in a gather or a scatter.
struct Passage {
    Flow flow;
    std::vector<Region> blocks;  // where it keeps those of its subtree
};

Passage passage_for(const Party& party, Task task, std::span<const size_t> sizes, Region own, Region all, int root) {
    const Method method = choose(party, task, Order::any, sum_of(sizes));
    Flow flow = scatter_flow(forest_of(party.network, method, root)->front(), party.node);
    if (party.node == root) return {std::move(flow), blocks_in(all, sizes)};

    const std::vector<Flow::Part>& subtree = flow.stages.front().arrivals.front().parts;
    std::vector<size_t> held_sizes;
    held_sizes.reserve(subtree.size());
    for (const Flow::Part& part : subtree) held_sizes.push_back(sizes[part.block]);
    const Region store = subtree.size() == 1 ? own : party.builder.scratch(sum_of(held_sizes));
    const std::vector<Region> held = blocks_in(store, held_sizes);
    std::vector<Region> blocks(sizes.size());
    for (size_t index = 0; index < subtree.size(); ++index) blocks[subtree[index].block] = held[index];
    return {std::move(flow), std::move(blocks)};
}

}  // namespace

void broadcast(const Party& party, Region data, int root) {
    const Method method = choose(party, Task::broadcast, Order::any, data.size);
    send_down(party, *forest_of(party.network, method, root), method.pieces, data);
}

void reduce(const Party& party, Region input, Region output, int root) {
    const Method method = choose(party, Task::reduce, party.order, input.size);
    combine_up(party, *forest_of(party.network, method, root), method.pieces, input, output);
}

void allreduce(const Party& party, Region input, Region output) {
    const Method method = choose(party, Task::allreduce, party.order, input.size);
    if (method.algorithm == Algorithm::doubling) {
        allreduce_by_doubling(party, party.network.cabling().lattice(party.order), input, output);
    } else if (method.follows_trees()) {
        combine_up_and_send_down(party, *forest_of(party.network, method, 0), method.pieces, input, output);
    } else {
        const std::shared_ptr<const Flow> flow = flow_of(party.network, method.algorithm, party.node);
        const std::vector<Region> sums = equal_blocks_in(party, output);
        collect_sums(party, *flow, equal_blocks_in(party, input), sums);
        spread(party, *flow, sums);
    }
}

void scan(const Party& party, Region input, Region output, bool is_exclusive) {
    const Method method = choose(party, Task::scan, Order::ranks, input.size);
    if (method.algorithm == Algorithm::doubling) return scan_by_doubling(party, input, output, is_exclusive);
    scan_along_chain(party, method.pieces, input, output, is_exclusive);
}

void reduce_scatter(const Party& party, std::span<const size_t> sizes, Region all, Region own) {
    const Method method = choose(party, Task::reduce_scatter, party.order, sum_of(sizes));
    const std::vector<Region> blocks = blocks_in(all, sizes);
    if (method.algorithm == Algorithm::pairwise) return reduce_scatter_pairwise(party, blocks, own);
    std::vector<Region> sums(sizes.size());
    sums[party.node] = own;
    collect_sums(party, *flow_of(party.network, method.algorithm, party.node), blocks, std::move(sums));
}

void allgather(const Party& party, std::span<const size_t> sizes, Region own, Region all) {
    const Method method = choose(party, Task::allgather, Order::any, sum_of(sizes));
    const std::vector<Region> blocks = blocks_in(all, sizes);
    party.builder.copy(blocks[party.node], own);
    spread(party, *flow_of(party.network, method.algorithm, party.node), blocks);
}

void gather(const Party& party, std::span<const size_t> sizes, Region own, Region all, int root) {
    const auto [flow, blocks] = passage_for(party, Task::gather, sizes, own, all, root);
    party.builder.copy(blocks[party.node], own);
    collect(party, flow, blocks);
}

void scatter(const Party& party, std::span<const size_t> sizes, Region all, Region own, int root) {
    const auto [flow, blocks] = passage_for(party, Task::scatter, sizes, own, all, root);
    spread(party, flow, blocks);
    party.builder.copy(own, blocks[party.node]);
}

void alltoall(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming) {
    const Method method = choose(party, Task::alltoall, Order::any, outgoing.size() * outgoing.front().size);
    (method.algorithm == Algorithm::bruck ? exchange_by_bruck : exchange_pairwise)(party, outgoing, incoming);
    party.builder.copy(incoming[party.node], outgoing[party.node]);
}

void exchange(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming) {
    party.builder.note_algorithm(counter_of(Algorithm::pairwise));
    party.builder.be_frugal(false);
    exchange_pairwise(party, outgoing, incoming);
    party.builder.copy(incoming[party.node], outgoing[party.node]);
}

}  // namespace yuba::schedule

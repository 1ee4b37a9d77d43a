#pragma once

#include "schedule/between_nodes.h"
#include "schedule/layout.h"
#include "schedule/on_host.h"

namespace yuba::schedule {

// What a reduction works on.
struct Operands {
    Order order = Order::any;
    size_t element_size = 1;
    OnHost::Summing summing = OnHost::Summing::by_pairs;  // `exactly` only within one node, and in one level
};

// Writes a rank's steps for whole collectives: inside its node, then between the nodes' leaders, then inside again.
// A root leads its node, and otherwise the first rank does. Lists of blocks have a region for each rank.
class Composer {
public:
    Composer(Builder& builder, const Layout& layout, const Operands& operands, std::optional<int> root = std::nullopt);

    void broadcast(Region data);
    void reduce(Region input, Region output);
    void allreduce(Region input, Region output);
    void scan(Region input, Region output, bool is_exclusive);
    void reduce_scatter(std::span<const Region> blocks, Region own);
    void allgather(Region own, std::span<const Region> blocks);
    // Away from the root, the blocks stand only for their sizes.
    void gather(Region own, std::span<const Region> blocks);
    void scatter(std::span<const Region> blocks, Region own);
    void alltoall(std::span<const Region> outgoing, std::span<const Region> incoming);
    // Only the two ends know a block's size.
    void exchange(std::span<const Region> outgoing, std::span<const Region> incoming);

private:
    // Blocks that lie end to end, node by node.
    struct Bundle {
        Region whole;
        std::vector<Region> blocks;
        std::vector<size_t> node_sizes;
        Region of_node;
        std::vector<Region> of_members;
    };

    [[nodiscard]] Bundle arrange(std::span<const Region> blocks, Region whole) const;
    Bundle bundle(std::span<const Region> blocks);
    Bundle bundle_of_node(std::span<const Region> blocks);
    void copy_blocks(std::span<const Region> targets, std::span<const Region> sources);

    Region reduce_up(std::span<const Level> levels, Region input, std::optional<Region> output);
    [[nodiscard]] bool is_one_node() const { return layout_.node_count() == 1; }
    [[nodiscard]] bool is_alone() const { return levels_.empty(); }
    [[nodiscard]] bool leads() const { return leaders_[node_] == layout_.rank(); }
    [[nodiscard]] bool crowds_a_piece(size_t block_size) const;
    [[nodiscard]] Party party() const;
    [[nodiscard]] Composer ungrouped() const;

    Builder& builder_;
    Operands operands_;
    const Layout& layout_;
    std::optional<int> root_;
    int node_;
    std::vector<int> leaders_;
    int leading_member_;
    std::vector<Level> levels_;
    OnHost host_;
};

}  // namespace yuba::schedule

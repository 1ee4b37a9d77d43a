#include "schedule/composer.h"

#include <algorithm>

#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// Longer blocks are not worth the copies that it takes to bundle them by host.
constexpr size_t longest_bundled_block = 8 * 1024;
// Where a piece holds less than this of each member's block, messages move long blocks faster.
constexpr size_t least_chunk = 2 * 1024;

const Layout& layout_for(const Layout& layout, Order order) {
    return order == Order::ranks && !layout.is_in_rank_order() ? layout.ungrouped() : layout;
}

std::vector<int> leaders_of(const Layout& layout, std::optional<int> root) {
    std::vector<int> leaders(layout.node_count());
    for (int node = 0; node < layout.node_count(); ++node) leaders[node] = layout.ranks_of(node).front();
    if (root) leaders[layout.node_of(*root)] = *root;
    return leaders;
}

std::vector<Level> levels_of(const Layout& layout, Order order, int leading_member) {
    const std::vector<host::Locality> all_alike(layout.members().size());
    return make_host_levels(order == Order::ranks ? all_alike : layout.localities(), layout.member_of(layout.rank()),
                            leading_member);
}

size_t longest_of(std::span<const Region> blocks) { return std::ranges::max(blocks, {}, &Region::size).size; }

}  // namespace

Composer::Composer(Builder& builder, const Layout& layout, const Operands& operands, std::optional<int> root)
    : builder_(builder),
      operands_(operands),
      layout_(layout_for(layout, operands.order)),
      root_(root),
      node_(layout_.node_of(layout_.rank())),
      leaders_(leaders_of(layout_, root)),
      leading_member_(layout_.member_of(leaders_[node_])),
      levels_(levels_of(layout_, operands.order, leading_member_)),
      host_(builder, static_cast<int>(layout_.members().size()), layout_.member_of(layout_.rank()),
            operands.element_size, operands.summing) {}

Party Composer::party() const {
    return {builder_, layout_.network(), layout_.settings(), leaders_, node_, operands_.order, operands_.element_size};
}

Composer Composer::ungrouped() const { return {builder_, layout_.ungrouped(), operands_, root_}; }

bool Composer::crowds_a_piece(size_t block_size) const {
    const size_t chunk = piece_capacity / layout_.members().size();
    return chunk < least_chunk && block_size > chunk;
}

Composer::Bundle Composer::arrange(std::span<const Region> blocks, Region whole) const {
    Bundle bundle{whole, std::vector<Region>(blocks.size()), {}, {}, {}};
    size_t offset = 0;
    for (int node = 0; node < layout_.node_count(); ++node) {
        const size_t start = offset;
        for (const int rank : layout_.ranks_of(node)) {
            bundle.blocks[rank] = whole.part(offset, blocks[rank].size);
            offset += blocks[rank].size;
        }
        bundle.node_sizes.push_back(offset - start);
        if (node == node_) bundle.of_node = whole.part(start, offset - start);
    }
    for (const int member : layout_.members()) bundle.of_members.push_back(bundle.blocks[member]);
    return bundle;
}

// Where the blocks are, if they lie so already, and otherwise in scratch.
Composer::Bundle Composer::bundle(std::span<const Region> blocks) {
    const size_t total = total_size(blocks);
    Bundle in_place = arrange(blocks, blocks.front().part(0, total));
    const auto agree = [](const Region& one, const Region& other) { return one.size == 0 || one == other; };
    return std::ranges::equal(blocks, in_place.blocks, agree) ? in_place : arrange(blocks, builder_.scratch(total));
}

// Only the blocks of this node exist.
Composer::Bundle Composer::bundle_of_node(std::span<const Region> blocks) {
    const Region of_node = arrange(blocks, {}).of_node;
    Region whole = builder_.scratch(leads() && !is_alone() ? of_node.size : 0);
    whole.offset -= of_node.offset;
    return arrange(blocks, whole);
}

void Composer::copy_blocks(std::span<const Region> targets, std::span<const Region> sources) {
    for (size_t rank = 0; rank < targets.size(); ++rank) builder_.copy(targets[rank], sources[rank]);
}

// Returns where the last level's speaker finds the result. One without an output gets scratch.
Region Composer::reduce_up(std::span<const Level> levels, Region input, std::optional<Region> output) {
    const int member = layout_.member_of(layout_.rank());
    for (const Level& level : levels) {
        const bool speaks = level.circle.size() > 1 && level.speaker == member;
        if (speaks && !output) output = builder_.scratch(input.size);
        input = host_.reduce(level, OnHost::Audience::speaker, input, speaks ? *output : input);
    }
    return input;
}

void Composer::broadcast(Region data) {
    if (leads() && !is_one_node()) schedule::broadcast(party(), data, layout_.node_of(*root_));
    host_.broadcast(levels_, data);
}

void Composer::reduce(Region input, Region output) {
    const bool is_root = layout_.rank() == root_;
    const Region partial = reduce_up(levels_, input, is_root ? std::optional(output) : std::nullopt);
    if (!leads()) return;
    if (is_one_node()) return builder_.copy(output, partial);
    schedule::reduce(party(), partial, output, layout_.node_of(*root_));
}

void Composer::allreduce(Region input, Region output) {
    if (is_one_node() && is_alone()) return builder_.copy(output, input);
    // On a single host the members of the last circle read each other, which saves a step down.
    const std::span<const Level> beneath = std::span(levels_).first(levels_.size() - (is_one_node() ? 1 : 0));
    const Region partial = reduce_up(beneath, input, output);
    if (is_one_node()) {
        host_.reduce(levels_.back(), OnHost::Audience::circle, partial, output);
    } else if (leads()) {
        schedule::allreduce(party(), partial, output);
    }
    host_.broadcast(beneath, output);
    builder_.note_meeting_of_all();
}

void Composer::scan(Region input, Region output, bool is_exclusive) {
    if (is_one_node() && levels_.size() <= 1) return host_.scan(input, output, is_exclusive);
    schedule::scan(ungrouped().party(), input, output, is_exclusive);
}

void Composer::reduce_scatter(std::span<const Region> blocks, Region own) {
    if (is_one_node()) return host_.reduce_scatter(blocks, own, longest_of(blocks));
    const Bundle inputs = bundle(blocks);
    copy_blocks(inputs.blocks, blocks);
    const Region partial = reduce_up(levels_, inputs.whole, std::nullopt);
    const Bundle results = bundle_of_node(blocks);
    if (leads()) schedule::reduce_scatter(party(), inputs.node_sizes, partial, is_alone() ? own : results.of_node);
    if (!is_alone()) host_.scatter(results.of_members, own, longest_of(results.of_members), leading_member_);
}

void Composer::allgather(Region own, std::span<const Region> blocks) {
    // On a large host, each member's reading from every other would move more cache lines than bytes.
    if (is_one_node() && (levels_.size() <= 1 || longest_of(blocks) > notice_capacity))
        return host_.allgather(own, blocks, longest_of(blocks));
    const Bundle all = bundle(blocks);
    if (!is_alone()) host_.gather(own, all.of_members, longest_of(all.of_members), leading_member_);
    if (leads() && !is_one_node())
        schedule::allgather(party(), all.node_sizes, is_alone() ? own : all.of_node, all.whole);
    host_.broadcast(levels_, all.whole);
    copy_blocks(blocks, all.blocks);
}

void Composer::gather(Region own, std::span<const Region> blocks) {
    if (is_one_node()) return host_.gather(own, blocks, longest_of(blocks), leading_member_);
    if (longest_of(blocks) > longest_bundled_block && layout_.node_count() != layout_.size())
        return ungrouped().gather(own, blocks);
    const bool is_root = layout_.rank() == root_;
    const Bundle all = is_root ? bundle(blocks) : bundle_of_node(blocks);
    if (!is_alone()) host_.gather(own, all.of_members, longest_of(all.of_members), leading_member_);
    if (leads())
        schedule::gather(party(), all.node_sizes, is_alone() ? own : all.of_node, all.whole, layout_.node_of(*root_));
    if (is_root) copy_blocks(blocks, all.blocks);
}

void Composer::scatter(std::span<const Region> blocks, Region own) {
    const size_t longest = longest_of(blocks);
    if (is_one_node() && !crowds_a_piece(longest)) return host_.scatter(blocks, own, longest, leading_member_);
    if ((is_one_node() || longest > longest_bundled_block) && layout_.node_count() != layout_.size())
        return ungrouped().scatter(blocks, own);
    const bool is_root = layout_.rank() == root_;
    const Bundle all = is_root ? bundle(blocks) : bundle_of_node(blocks);
    if (is_root) copy_blocks(all.blocks, blocks);
    // A root that wants no output names its own block in the input, which must not be written.
    if (own.space == Space::input) own = all.blocks[layout_.rank()];
    if (leads())
        schedule::scatter(party(), all.node_sizes, all.whole, is_alone() ? own : all.of_node, layout_.node_of(*root_));
    if (!is_alone()) host_.scatter(all.of_members, own, longest_of(all.of_members), leading_member_);
}

void Composer::alltoall(std::span<const Region> outgoing, std::span<const Region> incoming) {
    if (!is_one_node() || crowds_a_piece(outgoing.front().size))
        return schedule::alltoall(ungrouped().party(), outgoing, incoming);
    host_.alltoall(outgoing, incoming);
}

void Composer::exchange(std::span<const Region> outgoing, std::span<const Region> incoming) {
    if (layout_.size() == 1) return builder_.copy(incoming.front(), outgoing.front());
    schedule::exchange(ungrouped().party(), outgoing, incoming);
}

}  // namespace yuba::schedule

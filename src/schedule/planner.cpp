#include "schedule/planner.h"

#include <algorithm>
#include <set>

#include "schedule/composer.h"
#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// From this many numbers for each rank, an exact sum is cheaper with all terms in one place than with accumulators.
constexpr size_t least_exact_slice = 32;

bool has_root(Collective collective) {
    return collective == Collective::broadcast || collective == Collective::reduce ||
           collective == Collective::gather || collective == Collective::scatter;
}

bool is_reduction(Collective collective) {
    return collective >= Collective::reduce && collective <= Collective::reduce_scatter;
}

bool is_scan(Collective collective) {
    return collective == Collective::scan || collective == Collective::exclusive_scan;
}

bool fetches_from_all(const Plan& plan, size_t other_members) {
    std::set<int> members;
    for (const Step& step : plan.lanes.front()) {
        if (step.action == Action::fetch) members.insert(step.peer);
    }
    return members.size() == other_members;
}

// Turns a call into regions, and those into steps.
class Planner {
public:
    Planner(const Layout& layout, const Call& call) : layout_(layout), call_(call) {}

    Plan plan() && {
        if (call_.collective == Collective::barrier) {
            // Between nodes it takes a byte to make one step wait for another.
            const size_t bytes = layout_.node_count() > 1 ? 1 : 0;
            composer({}).allreduce({Space::input, 0, bytes}, {Space::output, 0, bytes});
        } else if (call_.collective >= Collective::uneven_gather) {
            exchange();
        } else if (extent_of(call_) != 0) {
            is_reduction(call_.collective) ? reduce() : move();
        }
        return std::move(builder_).finish();
    }

private:
    Composer composer(const Operands& operands) {
        return {builder_, layout_, operands, has_root(call_.collective) ? std::optional(call_.root) : std::nullopt};
    }

    [[nodiscard]] bool is_root() const { return layout_.rank() == call_.root; }
    [[nodiscard]] Region input() const { return {call_.in_place ? Space::output : Space::input, 0, call_.bytes}; }
    [[nodiscard]] Region output() const { return {Space::output, 0, call_.bytes}; }

    [[nodiscard]] std::vector<Region> blocks_in(Space space) const {
        const std::vector<Block>& listed = space == Space::input ? call_.input_blocks : call_.output_blocks;
        std::vector<Region> blocks(layout_.size());
        for (size_t rank = 0; rank < blocks.size(); ++rank) {
            const Block even{static_cast<ptrdiff_t>(rank * call_.stride), call_.bytes};
            const Block block = listed.empty() ? even : listed[rank];
            blocks[rank] = {space, block.offset, block.size};
        }
        return blocks;
    }

    // Either the rank's own buffer or, in place, its block in the other.
    [[nodiscard]] Region own_block(Space space, const std::vector<Region>& blocks) const {
        return call_.in_place ? blocks[layout_.rank()] : Region{space, 0, call_.bytes};
    }

    void move() {
        Composer steps = composer({});
        if (call_.collective == Collective::broadcast) return steps.broadcast(is_root() ? input() : output());
        if (call_.collective == Collective::alltoall)
            return steps.alltoall(blocks_in(Space::input), blocks_in(Space::output));
        if (call_.collective == Collective::scatter) {
            const std::vector<Region> blocks = blocks_in(Space::input);
            return steps.scatter(blocks, own_block(Space::output, blocks));
        }
        const std::vector<Region> blocks = blocks_in(Space::output);
        if (call_.collective == Collective::gather) return steps.gather(own_block(Space::input, blocks), blocks);
        steps.allgather(own_block(Space::input, blocks), blocks);
    }

    void exchange() {
        std::vector<Region> outgoing(layout_.size());
        std::vector<Region> incoming(layout_.size());
        if (call_.collective == Collective::uneven_alltoall) {
            outgoing = blocks_in(Space::input);
            incoming = blocks_in(Space::output);
        } else if (call_.collective == Collective::uneven_gather) {
            if (is_root()) incoming = blocks_in(Space::output);
            outgoing[call_.root] = own_block(Space::input, incoming);
        } else {
            if (is_root()) outgoing = blocks_in(Space::input);
            incoming[call_.root] = own_block(Space::output, outgoing);
        }
        // Like a message, a rank's block for itself may be shorter than the room for it.
        const int self = layout_.rank();
        outgoing[self].size = incoming[self].size =
            call_.in_place ? 0 : std::min(outgoing[self].size, incoming[self].size);
        composer({}).exchange(outgoing, incoming);
    }

    // A reduce-scatter's input is a list of blocks, and any other a list of one.
    [[nodiscard]] std::vector<Region> terms() const {
        return call_.collective == Collective::reduce_scatter ? blocks_in(Space::input) : std::vector{input()};
    }

    void reduce_with(const Operands& operands, const std::vector<Region>& terms, Region result) {
        Composer steps = composer(operands);
        switch (call_.collective) {
            case Collective::reduce: return steps.reduce(terms.front(), result);
            case Collective::allreduce: return steps.allreduce(terms.front(), result);
            case Collective::reduce_scatter: return steps.reduce_scatter(terms, result);
            default: return steps.scan(terms.front(), result, call_.collective == Collective::exclusive_scan);
        }
    }

    void reduce() {
        if (call_.accumulator_size == 0) return reduce_with({call_.order, call_.element_size}, terms(), output());
        if (layout_.node_count() == 1 && layout_.members().size() <= max_circle) {
            // Order::ranks makes the members one circle, wherever they sit.
            return reduce_with({Order::ranks, call_.element_size, OnHost::Summing::exactly}, terms(), output());
        }
        const size_t slices = call_.collective == Collective::reduce_scatter ? 1 : layout_.size();
        const bool is_long = extent_of(call_) / call_.element_size >= slices * least_exact_slice;
        is_long && !is_scan(call_.collective) ? sum_by_slices() : sum_with_accumulators();
    }

    [[nodiscard]] bool has_result() const {
        if (call_.collective == Collective::reduce) return is_root();
        return call_.collective != Collective::exclusive_scan || layout_.rank() != 0;
    }

    void sum_with_accumulators() {
        const auto widened = [&](size_t bytes) { return bytes / call_.element_size * call_.accumulator_size; };
        const std::vector<Region> numbers = terms();
        Region rest = builder_.scratch(widened(total_size(numbers)));
        std::vector<Region> accumulators;
        for (const Region& block : numbers) {
            accumulators.push_back(rest.part(0, widened(block.size)));
            rest.offset += static_cast<ptrdiff_t>(widened(block.size));
            builder_.widen(accumulators.back(), block);
        }
        const Region result = builder_.scratch(widened(call_.bytes));
        reduce_with({Order::any, call_.accumulator_size}, accumulators, result);
        if (has_result()) builder_.round(output(), result);
    }

    // Each rank gets all terms of one slice, and the rounded slices go where they are wanted.
    void sum_by_slices() {
        const size_t ranks = layout_.size();
        const auto sliced = [&](Region vector) { return all_slices_of(vector, call_.element_size, ranks); };
        const bool is_scattered = call_.collective == Collective::reduce_scatter;
        const std::vector<Region> outgoing = is_scattered ? terms() : sliced(input());
        const size_t own_size = outgoing[layout_.rank()].size;
        const Region all_terms = builder_.scratch(ranks * own_size);
        Composer steps = composer({});
        steps.exchange(outgoing, sliced(all_terms));

        const Region own = is_scattered ? output() : builder_.scratch(own_size);
        builder_.sum(own, all_terms);
        if (call_.collective == Collective::reduce) steps.gather(own, sliced(output()));
        if (call_.collective == Collective::allreduce) steps.allgather(own, sliced(output()));
    }

    const Layout& layout_;
    const Call& call_;
    Builder builder_;
};

}  // namespace

Plan make_plan(const Layout& layout, const Call& call) {
    Plan plan = Planner(layout, call).plan();
    plan.meets_all_members |= fetches_from_all(plan, layout.members().size() - 1);
    const auto leaves_host = [&](const Step& step) {
        return step.action == Action::send && layout.node_of(step.peer) != layout.node_of(layout.rank());
    };
    for (const std::vector<Step>& lane : plan.lanes)
        plan.sends_to_other_hosts += static_cast<uint32_t>(std::ranges::count_if(lane, leaves_host));
    return plan;
}

size_t window_of(const Layout& layout, const Call& call) {
    constexpr size_t kibibyte = 1024;
    if (call.collective >= Collective::uneven_gather) return SIZE_MAX;
    // Between nodes, each pass must fill and drain a pipeline.
    size_t window = (layout.node_count() == 1 ? 4 : 32) * kibibyte * kibibyte;
    if (call.collective >= Collective::reduce_scatter) window = std::max(window / layout.size(), 256 * kibibyte);
    if (call.accumulator_size != 0 && is_scan(call.collective)) window = 64 * kibibyte;
    return std::max<size_t>(window / call.element_size, 1) * call.element_size;
}

size_t extent_of(const Call& call) {
    size_t extent = call.bytes;
    for (const Block& block : call.input_blocks) extent = std::max(extent, block.size);
    for (const Block& block : call.output_blocks) extent = std::max(extent, block.size);
    return extent;
}

Call pass_of(const Call& call, size_t start, size_t window) {
    const auto shorten = [&](size_t& size) { size = std::min(size - std::min(size, start), window); };
    Call pass = call;
    shorten(pass.bytes);
    for (Block& block : pass.input_blocks) shorten(block.size);
    for (Block& block : pass.output_blocks) shorten(block.size);
    return pass;
}

}  // namespace yuba::schedule

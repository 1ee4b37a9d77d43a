#include "proof.h"

#include "base/error.h"
#include "races.h"

namespace yuba::test {
namespace {

using schedule::Block;
using schedule::Collective;
using schedule::Region;
using schedule::Space;

// A rank's own contribution.
struct Given {
    Region region;
    ptrdiff_t origin = 0;
};

// The contributions of a run of ranks, combined.
struct Wanted {
    Region region;
    ptrdiff_t origin;
    int first_rank;
    int last_rank;
};

// What MPI's definition of a collective means for one rank.
class Role {
public:
    Role(const Case& of, int ranks, int rank)
        : call{of.collective, of.order, false, of.root, of.elements * of.element_size},
          case_(of),
          ranks_(ranks),
          rank_(rank) {
        if (of.collective >= Collective::reduce && of.collective <= Collective::reduce_scatter) {
            call.element_size = of.element_size;
            call.accumulator_size = of.accumulator_size;
        }
        switch (of.collective) {
            case Collective::barrier: barrier(); return;
            case Collective::broadcast: broadcast(); return;
            case Collective::reduce: reduce(is_root(), ranks - 1); return;
            case Collective::allreduce: reduce(true, ranks - 1); return;
            case Collective::scan: reduce(true, rank); return;
            case Collective::exclusive_scan: reduce(true, rank - 1); return;
            case Collective::reduce_scatter: reduce_scatter(); return;
            case Collective::allgather: gather(true); return;
            case Collective::gather:
            case Collective::uneven_gather: gather(is_root()); return;
            case Collective::scatter:
            case Collective::uneven_scatter: scatter(); return;
            default: alltoall();
        }
    }

    schedule::Call call;
    std::vector<Given> given;
    std::vector<Wanted> wanted;

private:
    [[nodiscard]] bool is_root() const { return rank_ == case_.root; }
    [[nodiscard]] Region own(Space space) const { return {space, 0, call.bytes}; }
    [[nodiscard]] ptrdiff_t origin_of_block(int block) const {
        return static_cast<ptrdiff_t>(block * case_.element_size) << 24;
    }
    [[nodiscard]] bool is_ragged() const {
        return case_.is_ragged && (case_.collective < Collective::gather || case_.collective > Collective::alltoall);
    }
    [[nodiscard]] size_t size_of_block(int one, int other = 0) const {
        const size_t thirds = is_ragged() ? (5 * one + 3 * other + ranks_) % 7 : 3;
        return (case_.elements * thirds + 2) / 3 * case_.element_size;
    }

    template <typename SizeOf>
    std::vector<Region> blocks_in(Space space, const SizeOf& size_of) {
        const bool is_listed = is_ragged() || case_.collective >= Collective::uneven_gather;
        call.stride = (is_ragged() ? 3 : 1) * case_.elements * case_.element_size;
        std::vector<Region> blocks;
        for (int rank = 0; rank < ranks_; ++rank) {
            const Block block{static_cast<ptrdiff_t>(call.stride) * (is_ragged() ? 1 - rank : rank), size_of(rank)};
            blocks.push_back({space, block.offset, block.size});
            if (is_listed) (space == Space::input ? call.input_blocks : call.output_blocks).push_back(block);
        }
        return blocks;
    }

    std::vector<Region> blocks_in(Space space) {
        call.bytes = size_of_block(rank_);
        return blocks_in(space, [&](int rank) { return size_of_block(rank); });
    }

    void barrier() {
        call.bytes = 1;
        given.push_back({own(Space::input)});
    }

    void broadcast() {
        call.in_place = is_root() && case_.in_place;
        if (is_root()) given.push_back({own(call.in_place ? Space::output : Space::input)});
        if (!is_root() || call.in_place) wanted.push_back({own(Space::output), 0, case_.root, case_.root});
    }

    void reduce(bool has_output, int last_rank) {
        call.in_place = has_output && case_.in_place;
        given.push_back({own(call.in_place ? Space::output : Space::input)});
        if (has_output && last_rank >= 0) wanted.push_back({own(Space::output), 0, 0, last_rank});
    }

    void reduce_scatter() {
        const std::vector<Region> blocks = blocks_in(Space::input);
        for (int rank = 0; rank < ranks_; ++rank) given.push_back({blocks[rank], origin_of_block(rank)});
        wanted.push_back({own(Space::output), origin_of_block(rank_), 0, ranks_ - 1});
    }

    void gather(bool has_output) {
        call.in_place = has_output && case_.in_place;
        call.bytes = size_of_block(rank_);
        if (!call.in_place) given.push_back({own(Space::input)});
        if (!has_output) return;
        const std::vector<Region> blocks = blocks_in(Space::output);
        if (call.in_place) given.push_back({blocks[rank_]});
        for (int rank = 0; rank < ranks_; ++rank) wanted.push_back({blocks[rank], 0, rank, rank});
    }

    void scatter() {
        call.in_place = is_root() && case_.in_place;
        call.bytes = size_of_block(rank_);
        if (!call.in_place) wanted.push_back({own(Space::output), origin_of_block(rank_), case_.root, case_.root});
        if (!is_root()) return;
        const std::vector<Region> blocks = blocks_in(Space::input);
        for (int rank = 0; rank < ranks_; ++rank) given.push_back({blocks[rank], origin_of_block(rank)});
    }

    void alltoall() {
        const auto outgoing = blocks_in(Space::input, [&](int to) { return size_of_block(rank_, to); });
        const auto incoming = blocks_in(Space::output, [&](int from) { return size_of_block(from, rank_); });
        for (int rank = 0; rank < ranks_; ++rank) {
            given.push_back({outgoing[rank], origin_of_block(rank)});
            wanted.push_back({incoming[rank], origin_of_block(rank_), rank, rank});
        }
    }

    const Case& case_;
    int ranks_;
    int rank_;
};

RankSet run_of_ranks(int first, int last) { return ~RankSet() >> (RankSet().size() - (last - first + 1)) << first; }

void check_result(const Symbols& result, const Wanted& wanted, const schedule::Call& call, const Algebra& algebra) {
    ptrdiff_t origin = wanted.origin;
    for (const Stretch& stretch : result) {
        const Term& term = algebra[stretch.term];
        if (term.ranks != run_of_ranks(wanted.first_rank, wanted.last_rank))
            throw Error("it has the wrong contributions");
        if (stretch.origin != origin) throw Error("it has bytes in the wrong place");
        if (term.kind == Term::Kind::accumulator) throw Error("it is not rounded");
        if (call.order == schedule::Order::ranks && call.accumulator_size == 0 && !term.is_in_order) {
            throw Error("its operands are out of order");
        }
        origin += static_cast<ptrdiff_t>(stretch.size);
    }
}

void check_same_bits(std::vector<Actor>& actors, Region output) {
    const Symbols model = actors.front().memory.read(output);
    const auto agree = [](const Stretch& one, const Stretch& other) {
        return one.size == other.size && one.term == other.term;
    };
    for (Actor& actor : actors) {
        if (!std::ranges::equal(actor.memory.read(output), model, agree)) throw Error("the ranks' bits may differ");
    }
}

void check_meetings(const Actor& actor, const Case& call, int ranks) {
    if (call.collective == Collective::barrier && actor.end.begun != run_of_ranks(0, ranks - 1)) {
        throw Error("a rank may leave the barrier before another has come");
    }
    const auto has_begun = [&](int member) { return actor.end.begun.test(member); };
    if (actor.plan.meets_all_members && !std::ranges::all_of(actor.members, has_begun)) {
        throw Error("a plan that claims to meet all members may end before one begins");
    }
}

}  // namespace

std::string Case::text() const {
    return fmt::format("collective {} of {} x {} bytes, order {}, root {}{}{}{}", static_cast<int>(collective),
                       elements, element_size, static_cast<int>(order), root, in_place ? ", in place" : "",
                       accumulator_size != 0 ? ", exact" : "", is_ragged ? ", ragged" : "");
}

Cast::Cast(const std::vector<schedule::Seat>& seats, const topology::Fabric* fabric, const Settings& settings) {
    layouts_.reserve(seats.size());
    for (int rank = 0; rank < std::ssize(seats); ++rank) layouts_.emplace_back(seats, rank, fabric, settings);
}

std::vector<schedule::Plan> Cast::plans_for(const Case& call) const {
    std::vector<schedule::Plan> plans;
    for (const schedule::Layout& layout : layouts_) {
        plans.push_back(make_plan(layout, Role(call, size(), layout.rank()).call));
    }
    return plans;
}

std::vector<Actor> Cast::prove(const Case& call, std::vector<schedule::Plan> plans) const {
    std::vector<Role> roles;
    std::vector<Actor> actors;
    for (int rank = 0; rank < size(); ++rank) {
        const Role& role = roles.emplace_back(call, size(), rank);
        refuse_races(plans[rank]);
        const std::span<const int> members = layouts_[rank].members();
        Actor& actor = actors.emplace_back(Actor{std::move(plans[rank]), {members.begin(), members.end()}, {}});
        for (const auto& [region, origin] : role.given) {
            actor.memory.write(region, {{region.size, Algebra::contribution_of(rank), origin}});
        }
        for (const Wanted& wanted : role.wanted) actor.writable.push_back(wanted.region);
        if (call.collective == Collective::barrier) actor.writable.push_back({Space::output, 0, 1});
    }
    const schedule::Call& common = roles.front().call;
    Algebra algebra(size(), common.element_size, common.accumulator_size);
    rehearse(actors, algebra);

    for (int rank = 0; rank < size(); ++rank) {
        check_meetings(actors[rank], call, size());
        try {
            for (const Wanted& wanted : roles[rank].wanted) {
                check_result(actors[rank].memory.read(wanted.region), wanted, common, algebra);
            }
        } catch (const Error& error) {
            throw Error("in the result of rank {}, {}", rank, error.what());
        }
    }
    // An exact sum has the same bits in any order.
    if (call.collective == Collective::allreduce && call.accumulator_size == 0) {
        check_same_bits(actors, roles.front().wanted.front().region);
    }
    return actors;
}

}  // namespace yuba::test

#include "collective/group.h"

#include <algorithm>

#include "base/error.h"
#include "job/job.h"
#include "schedule/between_nodes.h"

namespace yuba::collective {
namespace {

// The earlier rank of two calls the later. The later calls only after this, to learn whether the other still lives.
constexpr std::chrono::seconds wait_for_call(1);

schedule::Layout layout_of(std::span<const Card> cards, int rank, const Settings& settings) {
    const Card& own = cards[rank];
    const bool share_a_fabric =
        own.fabric != 0 && std::ranges::all_of(cards, [&](const Card& card) { return card.fabric == own.fabric; });
    std::vector<schedule::Seat> seats;
    for (const Card& card : cards) {
        seats.push_back({{card.board.host, std::nullopt}, card.locality});
        if (share_a_fabric && card.node != Card::outside_fabric) seats.back().site.node = card.node;
    }
    return {seats, rank, share_a_fabric ? &*job::current()->fabric : nullptr, settings};
}

schedule::Plan plan_introduction(const schedule::Layout& layout) {
    constexpr size_t size = sizeof(Pool::Place);
    const size_t count = layout.members().size();
    const int own = layout.member_of(layout.rank());
    const schedule::Region all{schedule::Space::output, 0, count * size};
    schedule::Builder builder;
    if (count > 1) {
        const schedule::Network network(nullptr, std::vector<schedule::Site>(count));
        const Settings nothing_forced;
        schedule::allgather({builder, network, nothing_forced, layout.members(), own}, std::vector(count, size),
                            all.part(own * size, size), all);
    }
    return std::move(builder).finish();
}

}  // namespace

Group::Group(Pool& pool, const Settings& settings, std::span<const Card> cards, int rank)
    : pool_(pool), layout_(layout_of(cards, rank, settings)), introduction_(plan_introduction(layout_)) {
    for (const int member : members()) {
        addresses_.push_back(cards[member].board);
        if (member > rank) pool.board_at(addresses_.back(), true);
    }
}

bool Group::find_boards() {
    const std::scoped_lock lock(mutex_);
    while (boards_.size() < addresses_.size()) {
        const bool is_overdue = std::chrono::steady_clock::now() - created_ > wait_for_call;
        std::shared_ptr<host::Segment> board;
        try {
            board = pool_.board_at(addresses_[boards_.size()], is_overdue);
        } catch (const Error& error) {
            throw Error("lost rank {} on this host: {}", members()[boards_.size()], error.what());
        }
        if (!board) return false;
        boards_.push_back(std::move(board));
    }
    return true;
}

std::shared_ptr<const Recipe> Group::recipe_for(const schedule::Call& call) {
    const std::scoped_lock lock(mutex_);
    return book_.recipe_for(call);
}

}  // namespace yuba::collective

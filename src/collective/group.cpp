#include "collective/group.h"

#include <algorithm>
#include <unordered_set>

#include "base/counters.h"
#include "base/error.h"

namespace yuba::collective {
namespace {

// The earlier rank of two calls the later. The later calls only after this, to learn whether the other still lives.
constexpr std::chrono::seconds wait_for_call(1);

constexpr std::array<Counter, schedule::algorithm_count> counter_of = {Counter::doubling_gates, Counter::ring_gates,
                                                                       Counter::tree_gates, Counter::sliced_ring_gates};

}  // namespace

Card Card::draw(Pool& pool, const Settings& settings) {
    return {pool.address(), pool.take_desk().value_or(no_desk), pool.locality(), settings.gates};
}

Group::Group(Pool& pool, Messenger& messenger, std::span<const Card> cards, int rank)
    : pool_(pool), messenger_(messenger), gates_(cards[rank].gates) {
    std::unordered_set<uint64_t> hosts_without_team;
    for (const Card& card : cards) {
        if (card.gates != gates_) throw Error("the setting gates is not the same on all ranks");
        if (card.desk >= Board::desk_count) hosts_without_team.insert(card.board.host);
    }

    const uint64_t own_host = cards[rank].board.host;
    std::unordered_set<uint64_t> hosts_with_leader;
    for (int other = 0; other < std::ssize(cards); ++other) {
        const uint64_t host = cards[other].board.host;
        const bool in_team = !hosts_without_team.contains(host);
        if (other == rank) {
            node_ = static_cast<int>(leaders_.size());
            own_index_ = static_cast<int>(mates_.size());
        }
        if (!in_team || hosts_with_leader.insert(host).second) leaders_.push_back(other);
        if (in_team && host == own_host) mates_.push_back({cards[other], other});
    }
    leads_ = leaders_.size() > 1 && own_index_ == 0;

    if (mates_.size() == 1) mates_.clear();
    if (cards[rank].desk != Card::no_desk) pool.expect_departures(cards[rank].desk, mates_.size());
    if (mates_.empty()) return;
    std::vector<host::Locality> places(mates_.size());
    std::ranges::transform(mates_, places.begin(), [](const Mate& mate) { return mate.card.locality; });
    host_tree_ = schedule::make_host_tree(places, own_index_, leaders_.size() > 1);
    for (const Mate& mate : std::span(mates_).subspan(own_index_)) pool.board_at(mate.card.board, true);
}

bool Group::assemble() {
    while (members_.size() < mates_.size()) {
        const Mate& mate = mates_[members_.size()];
        std::shared_ptr<host::Segment> segment;
        try {
            segment = pool_.board_at(mate.card.board, std::chrono::steady_clock::now() - created_ > wait_for_call);
        } catch (const Error& error) {
            throw Error("lost rank {} on this host: {}", mate.rank, error.what());
        }
        if (!segment) return false;
        Desk* desk = &segment->body<Board>().desks[mate.card.desk];
        members_.push_back({std::move(segment), desk, mate.rank});
    }
    if (!mates_.empty()) team_ = std::make_shared<Team>(std::exchange(members_, {}), own_index_);
    mates_ = std::vector<Mate>();
    return true;
}

const schedule::Schedule& Group::schedule_for(size_t bytes) {
    const int nodes = static_cast<int>(leaders_.size());
    const schedule::Algorithm algorithm = schedule::choose_algorithm(gates_, nodes, bytes);
    count(counter_of[static_cast<size_t>(algorithm)]);
    std::optional<schedule::Schedule>& kept = schedules_[static_cast<size_t>(algorithm)];
    if (!kept) kept = schedule::make_schedule(algorithm, nodes, node_);
    return *kept;
}

}  // namespace yuba::collective

#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <span>

#include "collective/messenger.h"
#include "collective/pool.h"
#include "schedule/gates.h"
#include "schedule/host_tree.h"

namespace yuba::collective {

// What each rank tells all others before a communicator's first collective.
struct Card {
    static constexpr uint32_t no_desk = UINT32_MAX;

    link::Address board;
    uint32_t desk = no_desk;
    host::Locality locality;
    GateChoice gates{};

    // Takes a desk, which the Group made from the cards will answer for.
    static Card draw(Pool& pool, const Settings& settings);
};

// A communicator's ranks, as nodes: the ranks of a host form one team, for which the first deals with other nodes.
// Where a rank has no desk left, all on that host are nodes of their own.
class Group {
public:
    // From every rank's card, in rank order. Throws an Error if the ranks' settings disagree.
    Group(Pool& pool, Messenger& messenger, std::span<const Card> cards, int rank);

    // Called until it returns true, before the first collective.
    bool assemble();

    [[nodiscard]] Pool& pool() const { return pool_; }
    [[nodiscard]] Messenger& messenger() const { return messenger_; }
    // Null if this rank is a node by itself.
    [[nodiscard]] const std::shared_ptr<Team>& team() const { return team_; }
    [[nodiscard]] const schedule::HostTree& host_tree() const { return host_tree_; }
    [[nodiscard]] std::span<const int> leaders() const { return leaders_; }
    // Whether there are other nodes, and this rank deals with them.
    [[nodiscard]] bool leads() const { return leads_; }
    const schedule::Schedule& schedule_for(size_t bytes);

private:
    struct Mate {
        Card card;
        int rank;
    };

    Pool& pool_;
    Messenger& messenger_;
    std::shared_ptr<Team> team_;
    schedule::HostTree host_tree_;
    std::vector<int> leaders_;
    bool leads_ = false;
    int node_ = 0;
    GateChoice gates_;
    std::array<std::optional<schedule::Schedule>, schedule::algorithm_count> schedules_;

    // Until the team is assembled.
    std::vector<Mate> mates_;
    std::vector<Team::Member> members_;
    int own_index_ = 0;
    std::chrono::steady_clock::time_point created_ = std::chrono::steady_clock::now();
};

}  // namespace yuba::collective

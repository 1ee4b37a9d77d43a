#pragma once

#include <chrono>
#include <mutex>
#include <span>

#include "collective/card.h"
#include "collective/plan_book.h"

namespace yuba::collective {

// A list of processes, and all that depends on that alone. Communicators with the same ranks share one, so a new
// communicator finds its plans made. Any thread may call it.
class Group {
public:
    // From every rank's card, in rank order.
    Group(Pool& pool, const Settings& settings, std::span<const Card> cards, int rank);

    [[nodiscard]] Pool& pool() const { return pool_; }
    [[nodiscard]] bool spans_hosts() const { return layout_.node_count() > 1; }
    // The ranks of this host.
    [[nodiscard]] std::span<const int> members() const { return layout_.members(); }
    [[nodiscard]] int own_member() const { return layout_.member_of(layout_.rank()); }

    // Called until it returns true. Throws an Error if a member cannot be reached.
    bool find_boards();
    [[nodiscard]] const std::shared_ptr<host::Segment>& board_of(int member) const { return boards_[member]; }

    std::shared_ptr<const Recipe> recipe_for(const schedule::Call& call);
    // Tells all members each other's Pool::Place by messages. The output has room for all, and holds the own.
    [[nodiscard]] const schedule::Plan& introduction() const { return introduction_; }

private:
    Pool& pool_;
    schedule::Layout layout_;
    schedule::Plan introduction_;
    std::vector<link::Address> addresses_;
    std::chrono::steady_clock::time_point created_ = std::chrono::steady_clock::now();

    std::mutex mutex_;
    std::vector<std::shared_ptr<host::Segment>> boards_;
    PlanBook book_{layout_};
};

}  // namespace yuba::collective

#pragma once

#include <memory>
#include <vector>

#include "base/cache.h"
#include "collective/board.h"
#include "host/segment.h"

namespace yuba::collective {

// The ranks of this host that share a channel, each with a desk on its own board. If one had no desk left, none has.
//
// They count rounds alike. A member may open a round once no other will read the one that had its slot before.
class Team {
public:
    struct Member {
        std::shared_ptr<host::Segment> segment;
        Desk* desk;
        int rank;
    };

    // No desk may have seen `first_round` or any later one.
    Team(std::vector<Member> members, int own_index, uint64_t first_round)
        : members_(std::move(members)),
          own_desk_(members_[own_index].desk),
          own_bells_(board_of(own_index).bells),
          next_round_(first_round),
          first_unread_round_(first_round) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    [[nodiscard]] bool has_desks() const { return own_desk_ != nullptr; }
    [[nodiscard]] int rank_of(int member) const { return members_[member].rank; }
    [[nodiscard]] Board& board_of(int member) const { return members_[member].segment->body<Board>(); }

    // Returns the first of them.
    uint64_t take_rounds(uint32_t count) { return (next_round_ += count) - count; }
    [[nodiscard]] uint64_t next_round() const { return next_round_; }

    [[nodiscard]] Notice& own_notice(uint64_t round) const { return own_desk_->notices[round % schedule::round_slots]; }
    [[nodiscard]] Notice& notice_of(int member, uint64_t round) const {
        return members_[member].desk->notices[round % schedule::round_slots];
    }
    [[nodiscard]] bool is_known_to_be_free(uint64_t round) const {
        return round < first_unread_round_ + schedule::round_slots;
    }
    bool can_open(uint64_t round) {
        if (!is_known_to_be_free(round)) [[unlikely]]
            note_read_before(find_first_unread_round());
        return is_known_to_be_free(round);
    }
    void post(uint64_t round, uint64_t stamp) const {
        own_notice(round).stamp.store(stamp, std::memory_order_release);
        own_bells_.ring();
    }
    // Once a mate's round is here, the next call may be only nanoseconds away. Any sooner, and a mate that waits for
    // that call would take the line back.
    void prepare_next_notice() const { prefetch_for_writing(&own_notice(next_round_)); }
    // This member will not read the rounds before this one again.
    void release(uint64_t round) const {
        if (!has_desks()) return;
        own_desk_->first_unread_round.store(round, std::memory_order_release);
        own_bells_.ring();
    }
    // Nor will any other, as the caller has learnt.
    void note_read_before(uint64_t round) { first_unread_round_ = std::max(first_unread_round_, round); }
    // Looks at the other members' desks. Any thread may call this.
    [[nodiscard]] uint64_t find_first_unread_round() const;
    // Those who keep this member from opening the round.
    [[nodiscard]] std::vector<int> find_stragglers(uint64_t round) const;

    void give_up() const;
    // Throws an Error that names a member who will never arrive.
    void check_members() const;

private:
    std::vector<Member> members_;
    Desk* own_desk_;
    host::Bells& own_bells_;
    uint64_t next_round_;
    uint64_t first_unread_round_;  // by any other member, as far as is known
};

}  // namespace yuba::collective

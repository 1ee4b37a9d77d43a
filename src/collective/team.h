#pragma once

#include <memory>
#include <vector>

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
    bool can_open(uint64_t round) {
        if (round >= first_unread_round_ + schedule::round_slots) [[unlikely]]
            note_read_before(find_first_unread_round());
        return round < first_unread_round_ + schedule::round_slots;
    }
    // A round costs two crossings between cores: to take the line from its last readers, and for them to read it.
    // Taking a later round's line now hides the first.
    void post(uint64_t round, uint64_t stamp) const {
        own_notice(round).stamp = stamp;
        own_notice(round + 2).unread.store(true, std::memory_order_relaxed);
        own_bells_.ring();
    }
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

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collective/board.h"
#include "host/segment.h"

namespace yuba::collective {

// The members of one communicator that share this host, each with a desk on its own board.
//
// They go through numbered rounds together. Nobody ends a round without having learnt that all have begun it, and so
// have ended the one before: that is what makes it safe to write this round's notices and pieces.
class Team {
public:
    struct Member {
        std::shared_ptr<host::Segment> segment;
        Desk* desk;
        int rank;
    };

    Team(std::vector<Member> members, int own_index) : members_(std::move(members)), own_index_(own_index) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() {
        for (const Member& member : members_) ++member.desk->departures;
    }

    [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
    [[nodiscard]] int own_index() const { return own_index_; }
    [[nodiscard]] uint64_t round() const { return round_; }
    void begin_round() { ++round_; }

    // This round's notices.
    [[nodiscard]] Notice& up(int member) const { return members_[member].desk->up[round_ % 2]; }
    [[nodiscard]] Notice& down(int member) const { return members_[member].desk->down[round_ % 2]; }
    void post(Notice& notice) const { notice.round.store(round_, std::memory_order_release); }
    [[nodiscard]] bool is_posted(const Notice& notice) const {
        return notice.round.load(std::memory_order_acquire) == round_;
    }

    [[nodiscard]] std::byte* board_of(int member) const { return &members_[member].segment->body<std::byte>(); }
    void mark_pieces_read() const {
        members_[own_index_].desk->pieces_read_through.store(round_, std::memory_order_release);
    }
    [[nodiscard]] bool has_read_pieces_through(uint64_t round) const;

    void give_up() const { members_[own_index_].desk->given_up = true; }
    [[nodiscard]] bool is_broken() const { return find_missing() != nullptr; }
    // Throws an Error that names a member who will never arrive.
    void check_members() const;

private:
    [[nodiscard]] const Member* find_missing() const;

    std::vector<Member> members_;
    int own_index_;
    uint64_t round_ = 0;
};

}  // namespace yuba::collective

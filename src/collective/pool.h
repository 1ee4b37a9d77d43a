#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "collective/team.h"
#include "host/locality.h"
#include "link/switchboard.h"

namespace yuba::collective {

// A process's board, and its view of the boards of others on its host. It lends desks and stages to communicators,
// which thus need no mapping of their own. Any thread may call it.
class Pool {
public:
    explicit Pool(const Settings& settings);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    [[nodiscard]] const link::Address& address() const { return switchboard_.address(); }
    [[nodiscard]] Board& board() const { return segment_->body<Board>(); }
    [[nodiscard]] host::Locality locality() const { return locality_; }

    struct Place {
        static constexpr uint64_t no_desk = UINT64_MAX;

        uint64_t desk = no_desk;
        uint64_t first_unused_round = 0;
    };
    Place take_desk();
    // The desk is free again once that many members have departed from it.
    void expect_departures(uint64_t desk, uint32_t members);

    // The board at that address, or null if it has not come yet. A call from either side brings both boards, so only
    // one need `dial`. Throws an Error if the call failed.
    std::shared_ptr<host::Segment> board_at(const link::Address& address, bool dial);

    // None if other teams are using all the stages, or have yet to read them. Waiting for those could deadlock.
    std::optional<size_t> borrow_stage(const std::shared_ptr<Team>& team);
    // Other members may still be reading the team's latest rounds.
    void return_stage(size_t stage);

    // The pool keeps the largest scratch that has come back, since fresh pages cost more than the work done in them.
    struct Scratch {
        std::unique_ptr<std::byte[]> bytes;
        size_t size = 0;
    };
    Scratch borrow_scratch(size_t size);
    void return_scratch(Scratch scratch);

private:
    struct Loan {
        std::shared_ptr<Team> team;  // the last borrower
        uint64_t end_round = 0;
        bool in_use = false;
    };
    struct Contact {
        std::shared_ptr<host::Segment> segment;
        std::string failure;
        bool dialled = false;
    };
    static constexpr uint32_t not_yet_known = UINT32_MAX;

    void on_connection(link::Connection connection);

    std::shared_ptr<host::Segment> segment_;
    host::Locality locality_;
    std::mutex mutex_;
    std::array<uint32_t, Board::desk_count> awaited_departures_{};
    std::array<Loan, Board::stage_count> loans_;
    Scratch spare_scratch_;
    std::map<link::Token, Contact> contacts_;
    host::EventLoop loop_;
    link::Switchboard switchboard_;
};

}  // namespace yuba::collective

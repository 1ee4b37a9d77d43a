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
    [[nodiscard]] host::Locality locality() const { return locality_; }

    // A clean desk's number, unless all are in use.
    std::optional<uint32_t> take_desk();
    // The desk is free again once that many members have departed from it.
    void expect_departures(uint32_t desk, uint32_t members);

    // The board at that address, or null if it has not come yet. A call from either side brings both boards, so only
    // one need `dial`. Throws an Error if the call failed.
    std::shared_ptr<host::Segment> board_at(const link::Address& address, bool dial);

    // Null if other threads or failed teams have all the stages. Empty if one will be free as soon as its last readers
    // are done.
    std::optional<Stage*> borrow_stage(const std::shared_ptr<Team>& team);
    // Other members may still be reading the pieces of the team's latest round.
    void return_stage(Stage& stage);

private:
    struct Loan {
        std::shared_ptr<Team> team;  // the last borrower
        uint64_t last_round = 0;
        bool in_use = false;
    };
    struct Contact {
        std::shared_ptr<host::Segment> segment;
        std::string failure;
        bool dialled = false;
    };
    static constexpr uint32_t not_yet_known = UINT32_MAX;

    void on_connection(link::Connection connection);
    [[nodiscard]] Board& board() const { return segment_->body<Board>(); }

    std::shared_ptr<host::Segment> segment_;
    host::Locality locality_;
    std::mutex mutex_;
    std::array<uint32_t, Board::desk_count> awaited_departures_{};
    std::array<Loan, Board::stage_count> loans_;
    std::map<link::Token, Contact> contacts_;
    host::EventLoop loop_;
    link::Switchboard switchboard_;
};

}  // namespace yuba::collective

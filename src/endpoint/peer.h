#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <string>
#include <vector>

#include "endpoint/operation.h"
#include "host/segment.h"
#include "link/link.h"
#include "net/stream.h"
#include "shm/writer.h"

namespace yuba::endpoint {

// What a waiting message costs its receiver.
constexpr size_t credit_for(size_t size) { return size + 160; }
// What a sender may have unmatched at one receiver. Past that, it announces messages and keeps their bytes.
inline constexpr size_t credit_window = 2 * credit_for(512 * 1024);
// Credit goes back in steps. Between hosts it waits longer for a message to leave with, since a write takes
// microseconds.
inline constexpr size_t credit_worth_returning = credit_window / 8;
inline constexpr size_t credit_worth_a_packet = credit_window * 3 / 8;

// Bulk data pauses after this much, so that a rank that both sends and receives does each in turn.
inline constexpr size_t bulk_per_turn = 256 * 1024;

struct Dealings;

struct Peer : link::Remote {
    enum class State : uint8_t {
        untouched,
        awaited,  // a receive names it, but nothing has been sent either way
        in_touch,
        departed,
        lost,
    };

    [[nodiscard]] bool is_gone() const { return state >= State::departed; }

    link::Outlet* outlet = nullptr;  // `writer` or `stream`, once there is one
    State state = State::untouched;
    bool silenced = false;  // it broke the protocol, so nothing more from it counts
    bool local = false;
    size_t eager_limit = 0;

    struct Outbound {
        size_t credit = credit_window;
        bool backlogged = false;  // something below waits for the outlet
        std::vector<link::FrameHeader> control;
        List<Send> queued;
        List<Send> granted;
        List<Send> unacknowledged;
    } out;

    struct Inbound {
        // The one that the next `more` bytes belong to, if either.
        Receive* receive = nullptr;
        Message* message = nullptr;
        size_t eager_remaining = 0;
        size_t credit_used = 0;
        size_t credit_owed = 0;
    } in;
    Dealings* dealings = nullptr;  // with remote memory, once there are any

    std::unique_ptr<host::Segment> segment;
    std::unique_ptr<shm::Writer> writer;
    std::unique_ptr<net::Stream> stream;
    bool has_answered = false;
    unsigned reviews_waited = 0;
    std::string name;
    std::string trouble;  // what last went wrong with it, until the user has been told
};

}  // namespace yuba::endpoint

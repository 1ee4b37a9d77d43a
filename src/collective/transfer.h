#pragma once

#include <utility>

#include "collective/messenger.h"

namespace yuba::collective {

// One message of a plan.
class Transfer {
public:
    void send(Messenger& messenger, int rank, int tag, std::span<const std::byte> bytes, bool is_frugal = false) {
        ticket_ = messenger.start_send(rank, tag, bytes, is_frugal);
        rank_ = rank;
    }
    void receive(Messenger& messenger, int rank, int tag, std::span<std::byte> room) {
        ticket_ = messenger.start_receive(rank, tag, room);
        rank_ = rank;
        is_receive_ = true;
    }

    [[nodiscard]] bool has_started() const { return rank_ != nobody; }

    // Throws if it has failed.
    bool has_finished(Messenger& messenger) {
        if (ticket_ == nullptr) return has_started();
        const Messenger::State state = messenger.reap(ticket_);
        if (state == Messenger::State::pending) return false;
        ticket_ = nullptr;
        if (state == Messenger::State::lost) throw LostRank(rank_);
        if (state == Messenger::State::truncated) throw LengthMismatch(rank_);
        return true;
    }

    // After a failure: whether the messenger has let go of the buffer.
    bool wind_down(Messenger& messenger) {
        if (ticket_ != nullptr && std::exchange(is_receive_, false)) messenger.cancel_receive(ticket_);
        if (ticket_ != nullptr && messenger.reap(ticket_) != Messenger::State::pending) ticket_ = nullptr;
        return ticket_ == nullptr;
    }

private:
    static constexpr int nobody = -1;

    Messenger::Ticket ticket_ = nullptr;
    int rank_ = nobody;
    bool is_receive_ = false;
};

}  // namespace yuba::collective

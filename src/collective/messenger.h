#pragma once

#include <cstddef>
#include <span>

#include "base/error.h"

namespace yuba::collective {

// All that collectives need besides shared memory: messages to and from the ranks of their communicator. Those of one
// rank and tag match in order. Tags count up from 0.
class Messenger {
public:
    // Names a transfer until `reap` has said that it is over. Null for one that was over at once.
    using Ticket = void*;
    enum class State { pending, finished, truncated, lost };

    virtual ~Messenger() = default;

    // These two may throw LostRank. A frugal message had better keep to shortest paths.
    virtual Ticket start_send(int rank, int tag, std::span<const std::byte> bytes, bool is_frugal) = 0;
    virtual Ticket start_receive(int rank, int tag, std::span<std::byte> room) = 0;
    virtual State reap(Ticket ticket) = 0;
    virtual void cancel_receive(Ticket ticket) = 0;

    // On the application's thread, before the background thread may exchange messages with these ranks.
    virtual void meet(std::span<const int> /*ranks*/) {}
};

class LostRank : public Error {
public:
    explicit LostRank(int rank) : Error("cannot go on without rank {}", rank), rank(rank) {}
    int rank;
};

// The ranks have called a collective with buffers of different lengths.
class LengthMismatch : public Error {
public:
    explicit LengthMismatch(int rank) : Error("rank {} has another length for the data than this rank", rank) {}
};

}  // namespace yuba::collective

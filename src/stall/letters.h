#pragma once

#include <array>

#include "stall/ledger.h"

namespace yuba::stall {

// Of a ledger. It is the same on all ranks of the communicator, and no other ledger of theirs has it.
using Identity = uint64_t;
using Name = std::array<char, 64>;  // padded with zeros

struct Question {
    uint64_t inquiry = 0;  // the asker's number for it
    Identity ledger = 0;
    uint64_t call = 0;
};

enum class Standing : uint8_t {
    silent,        // it has not answered
    foreign,       // it belongs to another job, and was not asked
    unacquainted,  // it has no such ledger: not yet, or not for a long time
    absent,
    absent_and_freed,
    arrived,
    long_past,  // it no longer remembers the call
};

// How the one who answers competes for the job's one report.
enum class Claim : uint8_t { none, asking, reported };

struct Answer {
    uint64_t inquiry = 0;
    Standing standing = Standing::silent;
    Claim claim = Claim::none;
    Signature signature{};  // if it has arrived
    // The blocking collective that it is in, unless the name is empty.
    Signature blocked_in{};
    Name blocked_on{};
};

}  // namespace yuba::stall

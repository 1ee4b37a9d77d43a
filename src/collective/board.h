#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "host/doorbell.h"
#include "schedule/plan.h"

// The shared memory from which a process serves the collectives of all its communicators. Only its owner writes to it,
// but for the bells and the count of departures. All zeros is the empty state.
namespace yuba::collective {

// What a member tells the others in one round.
struct alignas(128) Notice {
    static constexpr uint8_t no_piece = 0;

    std::atomic<uint64_t> stamp;  // the round, above a byte that names the collective
    uint32_t extent;              // the low bits of the call's, on which all must agree
    uint8_t piece;                // without one, parcels for the stage come as messages
    alignas(16) std::array<std::byte, schedule::stamp_line_capacity> beside_stamp;
    std::array<std::byte, schedule::notice_capacity> payload;
};

// One member's part of one channel. Its next user counts rounds on from the last, so it never needs cleaning.
struct Desk {
    std::array<Notice, schedule::round_slots> notices;
    alignas(128) std::atomic<uint64_t> first_unread_round;
    std::atomic<uint32_t> departures;  // members that will never look here again
    std::atomic<bool> given_up;        // it has failed, so nobody should wait for it
};

// Room for long parcels, lent to one team at a time.
struct alignas(4096) Stage {
    std::array<std::array<std::byte, schedule::piece_capacity>, schedule::round_slots> pieces;
};

struct Board {
    static constexpr size_t desk_count = 128;
    static constexpr size_t stage_count = 2;

    host::Bells bells;  // of those who sleep until the owner posts or releases a round
    std::array<Desk, desk_count> desks;
    std::array<Stage, stage_count> stages;

    // Pieces count from 1.
    static size_t piece_number(size_t stage, uint64_t round) {
        return 1 + stage * schedule::round_slots + round % schedule::round_slots;
    }
    std::byte* piece(size_t number) {
        return stages[(number - 1) / schedule::round_slots].pieces[(number - 1) % schedule::round_slots].data();
    }
};
static_assert(sizeof(Board) == 1428 * 1024, "a change of layout needs a new wire version");

}  // namespace yuba::collective

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// The shared memory from which a process serves the collectives of all its communicators. Only its owner writes to it,
// but for the count of departures. All zeros is the empty state.
namespace yuba::collective {

// What a member tells the others in one round. The shortest payloads share the stamp's cache line.
struct alignas(128) Notice {
    static constexpr size_t inline_size = 48;
    static constexpr size_t capacity = 1024;

    std::atomic<uint64_t> round;
    // For a long vector: where on the board this round's piece is, and how long a piece may be there.
    uint32_t piece_offset;
    uint32_t piece_capacity;
    std::array<std::byte, inline_size> inline_payload;
    std::array<std::byte, capacity> payload;

    std::byte* place_for(size_t bytes) { return bytes <= inline_size ? inline_payload.data() : payload.data(); }
};

// One member's part of one communicator. Rounds use the two sets of notices in turn.
struct Desk {
    std::array<Notice, 2> up;
    std::array<Notice, 2> down;
    alignas(128) std::atomic<uint64_t> pieces_read_through;  // the last round whose pieces it has done with
    std::atomic<uint32_t> departures;                        // members that will never look here again
    std::atomic<bool> given_up;                              // it has failed, so nobody should wait for it
};

// Room for the pieces of long vectors, lent to one collective at a time.
struct alignas(4096) Stage {
    static constexpr size_t piece_capacity = 128 * 1024;
    std::array<std::array<std::byte, piece_capacity>, 2> pieces;
};

struct Board {
    static constexpr size_t desk_count = 128;
    static constexpr size_t stage_count = 3;

    std::array<Desk, desk_count> desks;
    std::array<Stage, stage_count> stages;
};
static_assert(sizeof(Board) == 1360 * 1024, "a change of layout needs a new wire version");

}  // namespace yuba::collective

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/cache.h"
#include "host/doorbell.h"
#include "link/frame.h"

// An endpoint's segment, which holds all that peers on its host send to it. Every sender may write to the common ring;
// a busy one takes a lane, a ring that it has to itself. All zeros is the empty state.
namespace yuba::shm {

inline constexpr uint32_t slot_count = 256;
inline constexpr uint32_t ring_bytes = 256 * 1024;
// A line is quicker to fill once it has left its last reader's cache. With several lanes in use, each sees to that for
// the others. So only the first lane needs to be long.
inline constexpr uint32_t first_lane_bytes = 2 * ring_bytes;
inline constexpr uint32_t lane_count = 7;
inline constexpr uint32_t first_piece = 8 * 1024;
inline constexpr uint32_t max_piece = 64 * 1024;
inline constexpr uint32_t sender_limit = 1U << 24U;

// One frame. The reader never writes to it: it knows a new frame by the lap in the stamp.
struct alignas(line_pair) Slot {
    static constexpr size_t inline_size = 96;

    static bool needs_second_line(size_t size) { return size > inline_size - cache_line && size <= inline_size; }
    [[nodiscard]] const std::byte* second_line() const { return &payload[inline_size - cache_line]; }

    std::atomic<uint32_t> stamp;  // the sender's number above the lap's lowest byte
    uint32_t size;                // of the payload, which is in the ring's bytes if it does not fit here
    link::FrameHeader header;
    std::array<std::byte, inline_size> payload;
};
static_assert(sizeof(Slot) == line_pair);

// Slots and bytes since the ring began. Both counts wrap.
struct alignas(8) Position {
    uint32_t slots;
    uint32_t bytes;

    bool operator==(const Position&) const = default;
    [[nodiscard]] uint8_t lap() const { return static_cast<uint8_t>(slots / slot_count + 1); }
};
static_assert(std::atomic<Position>::is_always_lock_free);

// All of a ring but its bytes.
struct alignas(4096) RingHead {
    alignas(line_pair) std::atomic<Position> reserved;  // in a lane, only where its next writer starts
    alignas(line_pair) std::atomic<Position> consumed;  // lags, so that the line seldom moves
    alignas(line_pair) std::array<Slot, slot_count> slots;
};

// Where a ring lies in this process.
struct Ring {
    RingHead* head = nullptr;
    std::byte* bytes = nullptr;
    uint32_t capacity = 0;  // a power of two

    [[nodiscard]] Slot& slot(Position position, uint32_t ahead = 0) const {
        return head->slots[(position.slots + ahead) % slot_count];
    }
    // After a frame with a payload of `size`, which starts on a cache line and never straddles the ring's end.
    [[nodiscard]] Position after(Position start, uint32_t size) const {
        if (size <= Slot::inline_size) return {start.slots + 1, start.bytes};
        const uint32_t to_end = capacity - (start.bytes & (capacity - 1));
        const uint32_t in_whole_lines = (size + cache_line - 1) / cache_line * cache_line;
        return {start.slots + 1, start.bytes + (size > to_end ? to_end : 0) + in_whole_lines};
    }
    // Each payload lies beneath the last, since a processor reads ahead upwards and would take from the writer the
    // lines that it is about to fill.
    [[nodiscard]] std::byte* payload_before(Position end) const { return bytes + (-end.bytes & (capacity - 1)); }
    [[nodiscard]] bool reaches(Position end, Position consumed) const {
        return end.slots - consumed.slots <= slot_count && end.bytes - consumed.bytes <= capacity;
    }
};

// In `key` of a frame of kind `link`, which only the common ring carries.
enum class Notice : uint64_t {
    introduction,  // the payload is the address behind the sender's number
    enter_lane,    // the sender's next frames are in the lane `data`
    leave_lane,    // no more are
};

struct Layout {
    alignas(line_pair) std::atomic<uint32_t> senders_numbered;
    std::array<std::atomic<bool>, lane_count> lane_taken;
    alignas(4096) host::Bells for_frames;  // the owner's, rung by senders
    host::Bells for_room;                  // senders', rung by the owner
    RingHead common_head;
    std::array<RingHead, lane_count> lane_heads;
    std::array<std::byte, ring_bytes> common_bytes;
    std::array<std::byte, first_lane_bytes> first_lane;
    std::array<std::array<std::byte, ring_bytes>, lane_count - 1> other_lanes;

    Ring common() { return {&common_head, common_bytes.data(), ring_bytes}; }
    Ring lane(uint32_t number) {
        return number == 0 ? Ring{lane_heads.data(), first_lane.data(), first_lane_bytes}
                           : Ring{&lane_heads[number], other_lanes[number - 1].data(), ring_bytes};
    }
};
static_assert(sizeof(Layout) == 2604 * 1024, "a change of layout needs a new wire version");

}  // namespace yuba::shm

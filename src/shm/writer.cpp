#include "shm/writer.h"

#include <algorithm>

#include "base/copy.h"
#include "base/error.h"

namespace yuba::shm {
namespace {

constexpr uint32_t frames_to_earn_a_lane = 8;
constexpr uint32_t min_piece = 4 * 1024;

// The reader can start only when the first piece is there, and the writer idles during the last: a message goes in
// several pieces so that both cores copy.
uint32_t piece_of(const link::FrameHeader& header, size_t remaining) {
    const size_t piece = header.kind == link::FrameKind::data ? max_piece : min_piece;
    return static_cast<uint32_t>(std::min(remaining, piece));
}

bool fits(Position end, Position consumed) {
    return end.slots - consumed.slots <= slot_count && end.bytes - consumed.bytes <= ring_bytes;
}

[[gnu::always_inline]] inline void fill(Ring& ring, Position start, Position end, uint32_t sender,
                                        const link::FrameHeader& header, const link::Buffer& payload, uint32_t size) {
    Slot& slot = ring.slots[start.slots % slot_count];
    std::byte* place = size <= Slot::inline_size ? slot.payload.data() : &ring.bytes[end.start_of(size)];
    if (payload.scattered != nullptr) [[unlikely]] {
        payload.scattered->pack({place, size});
    } else {
        copy_bytes(place, payload.base, size);
    }
    slot.size = size;
    slot.header = header;
    slot.stamp.store(sender << 8U | start.lap(), std::memory_order_release);
}

}  // namespace

Writer::Writer(Layout& peer, const link::Address& own_address)
    : Outlet(min_piece), number_(peer.senders_numbered++), peer_(peer), own_address_(own_address) {
    if (number_ >= sender_limit) throw Error("it has had more than {} peers on its host", sender_limit);
}

size_t Writer::write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold /*hold*/) {
    return lane_ != nullptr ? write_to_lane(header, payload) : write_without_lane(header, payload);
}

inline size_t Writer::write_to_lane(const link::FrameHeader& header, const link::Buffer& payload) {
    const uint32_t size = piece_of(header, payload.size);
    const Position start = lane_position_;
    const Position end = start.after(size);
    if (!fits(end, lane_consumed_)) [[unlikely]] {
        lane_consumed_ = lane_->consumed.load(std::memory_order_acquire);
        if (!fits(end, lane_consumed_)) return no_room;
    }
    lane_position_ = end;
    fill(*lane_, start, end, number_, header, payload, size);
    return size;
}

[[gnu::noinline]] size_t Writer::write_without_lane(const link::FrameHeader& header, const link::Buffer& payload) {
    if (!introduced_) {
        introduced_ = notify(Notice::introduction, 0, link::Buffer::at(&own_address_, sizeof own_address_));
        if (!introduced_) return no_room;
    }
    const size_t written = write_to_common_ring(header, payload);
    if (written != no_room && ++common_frames_ % frames_to_earn_a_lane == 0) try_taking_lane();
    return written;
}

size_t Writer::write_to_common_ring(const link::FrameHeader& header, const link::Buffer& payload) {
    Ring& ring = peer_.common;
    const uint32_t size = piece_of(header, payload.size);
    Position start = ring.reserved.load(std::memory_order_relaxed);
    Position end{};
    do {
        end = start.after(size);
        if (!fits(end, ring.consumed.load(std::memory_order_acquire))) return no_room;
    } while (!ring.reserved.compare_exchange_weak(start, end, std::memory_order_relaxed));
    fill(ring, start, end, number_, header, payload, size);
    return size;
}

bool Writer::notify(Notice notice, uint32_t lane, const link::Buffer& payload) {
    const link::FrameHeader header{.key = static_cast<uint64_t>(notice), .data = lane, .kind = link::FrameKind::link};
    return write_to_common_ring(header, payload) != no_room;
}

void Writer::try_taking_lane() {
    for (uint32_t lane = 0; lane < lane_count; ++lane) {
        std::atomic<bool>& taken = peer_.lane_taken[lane];
        if (taken.load(std::memory_order_relaxed) || taken.exchange(true)) continue;
        if (!notify(Notice::enter_lane, lane)) {
            taken = false;
            return;
        }
        lane_ = &peer_.lanes[lane];
        lane_position_ = lane_->reserved.load(std::memory_order_relaxed);
        lane_consumed_ = lane_->consumed.load(std::memory_order_acquire);
        slots_at_review_ = lane_position_.slots - 1;
        return;
    }
}

void Writer::review_lane() {
    common_frames_ = 0;
    if (lane_ == nullptr || std::exchange(slots_at_review_, lane_position_.slots) != lane_position_.slots) return;
    if (notify(Notice::leave_lane, lane_ - peer_.lanes.data())) lane_ = nullptr;
}

}  // namespace yuba::shm

#include "shm/writer.h"

#include <algorithm>

#include "base/copy.h"
#include "base/error.h"

namespace yuba::shm {
namespace {

constexpr uint32_t frames_to_earn_a_lane = 8;

}  // namespace

Writer::Writer(Layout& peer, const link::Address& own_address)
    : Outlet(first_piece), number_(peer.senders_numbered++), peer_(peer), own_address_(own_address) {
    if (number_ >= sender_limit) throw Error("it has had more than {} peers on its host", sender_limit);
}

size_t Writer::write_without_lane(const link::FrameHeader& header, const link::Buffer& payload) {
    if (!introduced_) {
        introduced_ = notify(Notice::introduction, 0, link::Buffer::at(&own_address_, sizeof own_address_));
        if (!introduced_) return no_room;
    }
    const size_t written = write_to_common_ring(header, payload);
    if (written != no_room && ++common_frames_ % frames_to_earn_a_lane == 0) try_taking_lane();
    return written;
}

size_t Writer::write_to_common_ring(const link::FrameHeader& header, const link::Buffer& payload) {
    const Ring ring = peer_.common();
    const uint32_t size = piece_of(header, payload.size);
    Position start = ring.head->reserved.load(std::memory_order_relaxed);
    Position end{};
    do {
        end = ring.after(start, size);
        if (!ring.reaches(end, ring.head->consumed.load(std::memory_order_acquire))) return no_room;
    } while (!ring.head->reserved.compare_exchange_weak(start, end, std::memory_order_relaxed));
    fill(ring, start, end, header, payload, size);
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
        lane_ = peer_.lane(lane);
        lane_position_ = lane_.head->reserved.load(std::memory_order_relaxed);
        lane_consumed_ = lane_.head->consumed.load(std::memory_order_acquire);
        slots_at_review_ = lane_position_.slots - 1;
        return;
    }
}

void Writer::review_lane() {
    common_frames_ = 0;
    if (lane_.head == nullptr || std::exchange(slots_at_review_, lane_position_.slots) != lane_position_.slots) return;
    if (notify(Notice::leave_lane, lane_.head - peer_.lane_heads.data())) lane_ = {};
}

}  // namespace yuba::shm

#pragma once

#include <algorithm>

#include "base/outbound_copier.h"
#include "link/link.h"
#include "shm/layout.h"

namespace yuba::shm {

// Writes frames into one peer's segment.
class Writer final : public link::Outlet {
public:
    Writer(Layout& peer, const link::Address& own_address);

    size_t write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold /*hold*/) override {
        if (lane_.head == nullptr) [[unlikely]] {
            // Copies, so that the originals can stay in registers.
            link::FrameHeader copy;
            assign(copy, header);
            return write_without_lane(copy, {payload.base, payload.size, payload.scattered});
        }
        const uint32_t size = piece_of(header, payload.size);
        const Position start = lane_position_;
        const Position end = lane_.after(start, size);
        if (!lane_.reaches(end, lane_consumed_)) [[unlikely]] {
            lane_consumed_ = lane_.head->consumed.load(std::memory_order_acquire);
            if (!lane_.reaches(end, lane_consumed_)) return no_room;
        }
        lane_position_ = end;
        fill(lane_, start, end, header, payload, size);
        prepare_for_more(size);
        return size;
    }
    // A frame is likely to follow within nanoseconds.
    void prepare_for_reply() const {
        if (lane_.head != nullptr) prepare_slot(0, last_size_);
    }
    // A frame is with the peer as soon as it is written.
    uint64_t request_acknowledgement() override { return 0; }
    [[nodiscard]] bool is_acknowledged(uint64_t /*mark*/) const override { return true; }

    // Rung when a ring that was full may have room.
    [[nodiscard]] host::Bells& bells_for_room() const { return peer_.for_room; }

    // Gives up a lane that has not been used since the last call, so that the peer need not poll it and another
    // sender can have it.
    void review_lane();

private:
    // A message goes in pieces so that both cores copy. The reader can start only when the first is there.
    static uint32_t piece_of(const link::FrameHeader& header, size_t remaining) {
        if (header.kind == link::FrameKind::message) return std::min<size_t>(remaining, first_piece);
        // Each piece may end in a fence, so those of a long message are longer.
        const bool is_long = header.kind == link::FrameKind::data && header.key + remaining >= 8 * size_t{max_piece};
        return std::min<size_t>(remaining, is_long ? max_piece : max_piece / 2);
    }

    // Field by field. A plain copy would load more at once than was stored, and such a load waits for every earlier
    // store, among them the last frame's to another core.
    static void assign(link::FrameHeader& to, const link::FrameHeader& from) {
        to.key = from.key;
        to.data = from.data;
        to.handle = from.handle;
        to.kind = from.kind;
        to.flags = from.flags;
        to.length = uint64_t{from.length};
    }

    void prepare_slot(uint32_t ahead, size_t size) const {
        const Slot& slot = lane_.slot(lane_position_, ahead);
        prefetch_for_writing(&slot);
        if (Slot::needs_second_line(size)) prefetch_for_writing(slot.second_line());
    }

    // The next frames are likely to have the size of the last. A slot nearer than this may be the one being polled.
    void prepare_for_more(uint32_t size) {
        last_size_ = size;
        prepare_slot(4, size);
        if (size <= Slot::inline_size) return;
        // In a stream, lines claimed only one frame ahead would not be here in time.
        constexpr uint32_t lead = 4096;
        const Position ahead{lane_position_.slots, lane_position_.bytes + lead};
        if (const Position next = lane_.after(ahead, size); lane_.reaches(next, lane_consumed_))
            OutboundCopier::prepare(lane_.payload_before(next), size);
    }

    void fill(const Ring& ring, Position start, Position end, const link::FrameHeader& header,
              const link::Buffer& payload, uint32_t size) {
        const uint32_t stamp = number_ << 8U | start.lap();
        Slot& slot = ring.slot(start);
        std::byte* place = size <= Slot::inline_size ? slot.payload.data() : ring.payload_before(end);
        if (payload.scattered != nullptr) [[unlikely]] {
            payload.scattered->pack({place, size});
        } else {
            copier_.copy(place, payload.base, size);
        }
        slot.size = size;
        assign(slot.header, header);
        slot.stamp.store(stamp, std::memory_order_release);
        peer_.for_frames.ring();
    }

    size_t write_without_lane(const link::FrameHeader& header, const link::Buffer& payload);
    size_t write_to_common_ring(const link::FrameHeader& header, const link::Buffer& payload);
    bool notify(Notice notice, uint32_t lane, const link::Buffer& payload = {});
    void try_taking_lane();

    Ring lane_;
    Position lane_position_{};
    Position lane_consumed_{};  // as last read
    uint32_t last_size_ = 0;
    uint32_t number_;
    uint32_t common_frames_ = 0;
    uint32_t slots_at_review_ = 0;
    bool introduced_ = false;
    OutboundCopier copier_;
    Layout& peer_;
    const link::Address& own_address_;
};

}  // namespace yuba::shm

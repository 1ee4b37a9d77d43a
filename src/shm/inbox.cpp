#include "shm/inbox.h"

#include <algorithm>
#include <utility>

namespace yuba::shm {
namespace {

// The reader publishes its position each time it has freed this part of the slots, or of a short ring's bytes.
constexpr uint32_t publishing_share = 8;
static_assert(ring_bytes / publishing_share + 2 * max_piece <= ring_bytes, "an emptied ring must take any piece");
constexpr uint32_t longest_guessed_payload = 2048;

}  // namespace

Inbox::Inbox(Layout& layout, link::Sink& sink) : common_{.ring = layout.common()}, sink_(sink), layout_(layout) {
    for (uint32_t lane = 0; lane < lane_count; ++lane) lanes_[lane].ring = layout.lane(lane);
}

// Where the payload lies depends on the slot. A guess from the last frame does not, so both can be on their way at
// once.
inline void Inbox::Reader::prefetch_payload() const {
    if (Slot::needs_second_line(last_size)) __builtin_prefetch(slot().second_line());
    if (last_size > Slot::inline_size && last_size <= longest_guessed_payload)
        prefetch_for_reading(ring.payload_before(ring.after(position, last_size)), last_size);
}

// At most one lap, so that a fast sender cannot keep the reader here.
template <typename Handle>
[[gnu::always_inline]] inline void Inbox::read(Reader& reader, Extent extent, Handle handle) {
    for (uint32_t frames = 0; frames < slot_count && reader.has_frame(); ++frames) {
        const Slot& slot = reader.slot();
        if (frames == 0) reader.prefetch_payload();
        // Whatever the sender wrote, the payload lies inside the ring.
        const uint32_t size = reader.last_size = std::min(slot.size, max_piece);
        const Position end = reader.ring.after(reader.position, size);
        const std::byte* payload = size <= Slot::inline_size ? slot.payload.data() : reader.ring.payload_before(end);
        // Free if the slot is not written yet, since our cache then still holds it from the last lap.
        __builtin_prefetch(&reader.ring.slot(end, 1));
        const bool wants_more = handle(slot, std::span(payload, size));

        reader.position = end;
        if (end.slots - reader.published.slots >= slot_count / publishing_share ||
            end.bytes - reader.published.bytes >= ring_bytes / publishing_share) [[unlikely]] {
            reader.ring.head->consumed.store(end, std::memory_order_release);
            reader.published = end;
            layout_.for_room.ring();
        }
        if (!wants_more && extent == Extent::while_wanted) return;
    }
}

void Inbox::read_lane(Reader& lane, Extent extent) {
    read(lane, extent, [&](const Slot& slot, std::span<const std::byte> payload) {
        return sink_.deliver(*lane.sender, slot.header, payload);
    });
}

void Inbox::read_common_ring(Extent extent) {
    read(common_, extent, [&](const Slot& slot, std::span<const std::byte> payload) {
        const uint32_t number = slot.stamp.load(std::memory_order_relaxed) >> 8U;
        if (slot.header.kind == link::FrameKind::link) {
            heed(number, slot.header, payload);
            return true;
        }
        if (number >= senders_.size() || senders_[number] == nullptr) return true;
        return sink_.deliver(*senders_[number], slot.header, payload);
    });
}

void Inbox::heed(uint32_t number, const link::FrameHeader& header, std::span<const std::byte> payload) {
    const auto notice = static_cast<Notice>(header.key);
    if (number >= layout_.senders_numbered) return;
    if (number >= senders_.size()) senders_.resize(number + 1);
    link::Remote*& sender = senders_[number];
    if (notice == Notice::introduction && link::Address::is_valid(payload)) {
        sender = &sink_.identify(link::Address::parse(payload));
        return;
    }
    if (sender == nullptr) return;

    const uint32_t index = header.data;
    if (notice == Notice::enter_lane && index < lane_count && lanes_[index].sender == nullptr) {
        lanes_[index].sender = sender;
        lanes_in_use_.push_back(&lanes_[index]);
        // The caller's poll has passed the lanes, and should find all that was sent before it began.
        read_lane(lanes_[index], Extent::while_wanted);
    } else if (notice == Notice::leave_lane && index < lane_count && lanes_[index].sender == sender) {
        free_lane(lanes_[index]);
    } else {
        sink_.on_failed(*sender, "it sent a notice that makes no sense");
    }
}

void Inbox::free_lane(Reader& lane) {
    read_lane(lane, Extent::all);
    lane.sender = nullptr;
    lanes_in_use_.erase(std::ranges::find(lanes_in_use_, &lane));
    lane.ring.head->reserved.store(lane.position, std::memory_order_relaxed);
    layout_.lane_taken[&lane - lanes_.data()] = false;
}

bool Inbox::drain(const link::Remote& gone) {
    const uint32_t reserved = layout_.common_head.reserved.load().slots;
    read_common_ring(Extent::all);
    if (static_cast<int32_t>(reserved - common_.position.slots) > 0) return false;
    for (Reader& lane : lanes_) {
        if (lane.sender == &gone) free_lane(lane);
    }
    return true;
}

bool Inbox::is_still_blocked() {
    const bool blocked = layout_.common_head.reserved.load() != common_.position && !common_.has_frame();
    const auto before = std::exchange(blocked_at_, blocked ? std::optional(common_.position) : std::nullopt);
    return blocked && before == blocked_at_;
}

}  // namespace yuba::shm

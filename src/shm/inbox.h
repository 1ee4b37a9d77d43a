#pragma once

#include <boost/container/static_vector.hpp>
#include <vector>

#include "link/link.h"
#include "shm/layout.h"

namespace yuba::shm {

// Reads all that peers on this host send. An empty poll looks at the common ring and the lanes in use, and so costs
// the same with any number of ranks.
class Inbox {
public:
    Inbox(Layout& layout, link::Sink& sink);

    // Returns whether there was a frame.
    bool poll() {
        bool found = false;
        for (Reader* lane : lanes_in_use_) {
            if (lane->has_frame()) {
                read_lane(*lane, Extent::while_wanted);
                found = true;
            }
        }
        if (common_.has_frame()) [[unlikely]] {
            read_common_ring(Extent::while_wanted);
            found = true;
        }
        return found;
    }

    // Delivers what a sender that has gone left behind, and frees its lane. Returns false if some of that may still
    // lie behind a frame that another sender has not finished.
    bool drain(const link::Remote& gone);
    // Whether the common ring has been held up by one unfinished frame since the last call.
    bool is_still_blocked();

    // Rung after each frame.
    [[nodiscard]] host::Bells& bells() const { return layout_.for_frames; }

    [[nodiscard]] size_t rings_polled() const { return 1 + lanes_in_use_.size(); }

private:
    enum class Extent { while_wanted, all };

    struct Reader {
        Ring ring;
        Position position{};
        Position published{};
        uint32_t last_size = 0;
        link::Remote* sender = nullptr;  // of a lane

        [[nodiscard]] const Slot& slot() const { return ring.slot(position); }
        void prefetch_payload() const;
        [[nodiscard]] bool has_frame() const {
            return static_cast<uint8_t>(slot().stamp.load(std::memory_order_acquire)) == position.lap();
        }
    };

    template <typename Handle>
    void read(Reader& reader, Extent extent, Handle handle);
    void read_lane(Reader& lane, Extent extent);
    void read_common_ring(Extent extent);
    void heed(uint32_t number, const link::FrameHeader& header, std::span<const std::byte> payload);
    void free_lane(Reader& lane);

    boost::container::static_vector<Reader*, lane_count> lanes_in_use_;
    Reader common_;
    link::Sink& sink_;
    Layout& layout_;
    std::array<Reader, lane_count> lanes_;
    std::vector<link::Remote*> senders_;  // by number
    std::optional<Position> blocked_at_;
};

}  // namespace yuba::shm

#pragma once

#include "link/link.h"
#include "shm/layout.h"

namespace yuba::shm {

// Writes frames into one peer's segment.
class Writer final : public link::Outlet {
public:
    Writer(Layout& peer, const link::Address& own_address);

    size_t write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold hold) override;
    // A frame is with the peer as soon as it is written.
    uint32_t request_acknowledgement() override { return 0; }
    [[nodiscard]] bool is_acknowledged(uint32_t /*mark*/) const override { return true; }

    // Gives up a lane that has not been used since the last call, so that the peer need not poll it and another
    // sender can have it.
    void review_lane();

private:
    size_t write_without_lane(const link::FrameHeader& header, const link::Buffer& payload);
    size_t write_to_lane(const link::FrameHeader& header, const link::Buffer& payload);
    size_t write_to_common_ring(const link::FrameHeader& header, const link::Buffer& payload);
    bool notify(Notice notice, uint32_t lane, const link::Buffer& payload = {});
    void try_taking_lane();

    Ring* lane_ = nullptr;
    Position lane_position_{};
    Position lane_consumed_{};  // as last read
    uint32_t number_;
    uint32_t common_frames_ = 0;
    uint32_t slots_at_review_ = 0;
    bool introduced_ = false;
    Layout& peer_;
    const link::Address& own_address_;
};

}  // namespace yuba::shm

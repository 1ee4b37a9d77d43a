#pragma once

#include <cstdint>

#include "link/frame.h"

namespace yuba::net {

inline constexpr uint32_t max_payload = 1024 * 1024;

enum class Purpose : uint8_t {
    frame,            // carries a frame of the endpoint's, and has a sequence number
    acknowledgement,  // carries nothing but `acknowledged`
    refusal,          // the sender has given the receiver up; its `acknowledged` means nothing
    goodbye,          // the sender is closing; the answer is to hang up
};

// What precedes each payload between hosts.
struct WireHeader {
    uint32_t sequence = 0;      // the first frame to a peer has 1; it wraps
    uint32_t acknowledged = 0;  // the last frame that the sender has received whole
    uint32_t size = 0;          // of the payload
    Purpose purpose = Purpose::frame;
    uint8_t wants_acknowledgement = 0;
    uint16_t unused = 0;
    link::FrameHeader frame{};
};
static_assert(sizeof(WireHeader) == 40);

// Sequence numbers wrap, so they are ordered by their distance.
inline bool is_after(uint32_t sequence, uint32_t other) { return static_cast<int32_t>(sequence - other) > 0; }

}  // namespace yuba::net

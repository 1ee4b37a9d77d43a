#pragma once

#include <bit>
#include <cstdint>

namespace yuba::link {

static_assert(std::endian::native == std::endian::little, "the wire format is the memory layout");

enum class FrameKind : uint8_t {
    message,       // a message of `length` bytes; the payload is its start. With a `handle`, its sender awaits a grant
    announcement,  // the same without bytes, which wait for a grant
    grant,         // a receive took the send `handle`, and wants `length` bytes for its own handle, `data`
    data,          // granted bytes for the receive `handle`, from offset `key`
    more,          // continues the payload of the last `message` or `data`
    credit,        // `length` more bytes may be sent unasked
    link,          // a link's own business, which the endpoint never sees
};

enum FrameFlag : uint8_t {
    has_data = 1,
    untagged = 2,
};

// What every frame starts with, on any link.
struct FrameHeader {
    uint64_t key = 0;
    uint32_t data = 0;
    uint32_t handle = 0;
    FrameKind kind : 8 = FrameKind::more;
    uint64_t flags : 8 = 0;
    uint64_t length : 48 = 0;
};
static_assert(sizeof(FrameHeader) == 24);

}  // namespace yuba::link

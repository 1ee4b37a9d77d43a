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
    more,          // continues the payload of the last frame that had one
    credit,        // `length` more bytes may be sent unasked
    link,          // a link's own business, which the endpoint never sees
    request,       // the next `length` bytes of the sender's accesses to remote memory
    reply,         // the accesses before the number `key` are done; the next `length` bytes of that one's result
};

enum FrameFlag : uint8_t {
    has_data = 1,
    untagged = 2,
    refused = 4,  // of a reply
    frugal = 8,   // tells the link to take no longer path than it must, since all cables are in use
};

// A number of 48 bits. Unlike a bit field, it is written without being read first.
class [[gnu::packed]] Length {
public:
    // NOLINTBEGIN(google-explicit-constructor): it stands for an integer
    constexpr Length(uint64_t value = 0)
        : high_(static_cast<uint16_t>(value >> 32U)), low_(static_cast<uint32_t>(value)) {}
    constexpr operator uint64_t() const { return uint64_t{high_} << 32U | low_; }
    // NOLINTEND(google-explicit-constructor)

private:
    uint16_t high_;
    uint32_t low_;
};

// What every frame starts with, on any link.
struct FrameHeader {
    uint64_t key = 0;
    uint32_t data = 0;
    uint32_t handle = 0;
    FrameKind kind = FrameKind::more;
    uint8_t flags = 0;
    Length length = 0;
};
static_assert(sizeof(FrameHeader) == 24);

}  // namespace yuba::link

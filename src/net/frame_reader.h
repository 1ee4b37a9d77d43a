#pragma once

#include <span>

#include "link/link.h"

namespace yuba::net {

// Each write ends in a short segment, and each read sends an acknowledgement, so both should be long.
inline constexpr size_t max_frame_payload = 512 * 1024;

// What precedes each payload in a stream.
struct FrameHead {
    uint64_t size = 0;
    link::FrameHeader header{};
};
static_assert(sizeof(FrameHead) == 32);

// The key of a frame of the kind `link`.
enum class Remark : uint64_t {
    nudge,    // only something to acknowledge
    goodbye,  // the sender is closing
};

// Turns one peer's stream into frames. Does no I/O.
class FrameReader {
public:
    FrameReader(link::Remote& remote, link::Sink& sink) : remote_(remote), sink_(sink) {}

    // Throws a ProtocolError.
    void consume(std::span<const std::byte> bytes);
    // Where the next bytes belong, if they may be read straight there and then consumed.
    [[nodiscard]] std::span<std::byte> landing() const;
    [[nodiscard]] bool heard_goodbye() const { return heard_goodbye_; }

private:
    link::Remote& remote_;
    link::Sink& sink_;

    FrameHead head_;
    size_t head_size_ = 0;  // so far
    size_t delivered_ = 0;  // of the payload
    bool heard_goodbye_ = false;
};

}  // namespace yuba::net

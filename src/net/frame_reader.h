#pragma once

#include <span>

#include "link/link.h"
#include "net/wire.h"

namespace yuba::net {

// Turns the bytes of one peer's connections into frames, each byte of which reaches the sink exactly once, however
// often a new connection repeats it. Does no I/O.
class FrameReader {
public:
    FrameReader(link::Remote& remote, link::Sink& sink) : remote_(remote), sink_(sink) {}

    // Throws a ProtocolError.
    void consume(std::span<const std::byte> bytes);
    // The next bytes come from a new connection, which starts at some frame that was not yet acknowledged.
    void restart();

    // Where the next bytes belong, if they may be read straight there and then consumed.
    [[nodiscard]] std::span<std::byte> landing() const;

    // The last frame received whole.
    [[nodiscard]] uint32_t received() const { return received_; }
    // The last of our frames that the peer has received whole.
    [[nodiscard]] uint32_t acknowledged() const { return acknowledged_; }
    [[nodiscard]] bool heard_goodbye() const { return heard_goodbye_; }

    [[nodiscard]] bool owes_acknowledgement() const { return unacknowledged_bytes_ != 0; }
    [[nodiscard]] bool must_acknowledge() const { return urged_ || unacknowledged_bytes_ >= max_unacknowledged_bytes; }
    // Returns what to acknowledge.
    uint32_t acknowledge();

    static constexpr size_t max_unacknowledged_bytes = 1024 * 1024;

private:
    void begin_frame();
    void consume_payload(std::span<const std::byte> bytes);

    link::Remote& remote_;
    link::Sink& sink_;

    WireHeader header_;
    size_t header_size_ = 0;  // so far
    uint32_t remaining_ = 0;  // of the payload
    uint32_t repeated_ = 0;   // how much of that has been delivered before
    bool is_repeat_ = false;  // of a frame that came whole before

    uint32_t received_ = 0;
    uint32_t delivered_ = 0;  // payload of the frame after `received_`
    uint32_t acknowledged_ = 0;
    size_t unacknowledged_bytes_ = 0;
    bool urged_ = false;
    bool heard_goodbye_ = false;
};

}  // namespace yuba::net

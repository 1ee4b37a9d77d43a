#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "link/address.h"
#include "link/buffer.h"
#include "link/frame.h"

// The seam between the endpoint and its links. A link carries frames to one peer, each exactly once and in order.
namespace yuba::link {

// What a link knows of a peer.
struct Remote {
    Address address;
};

enum class Hold : uint8_t {
    copy,  // the bytes are free once `write` returns
    lend,  // the link may go on reading them until the frame is acknowledged
};

// The way out to one peer.
class Outlet {
public:
    static constexpr size_t no_room = SIZE_MAX;

    explicit Outlet(size_t whole_limit) : whole_limit_(whole_limit) {}
    Outlet(const Outlet&) = delete;
    Outlet& operator=(const Outlet&) = delete;
    virtual ~Outlet() = default;

    // Sends one frame with as much of the payload's start as suits the link. Returns how much that is, or `no_room`.
    virtual size_t write(const FrameHeader& header, const Buffer& payload, Hold hold) = 0;
    // A payload up to this size is never cut.
    [[nodiscard]] size_t whole_limit() const { return whole_limit_; }

    // Asks the peer to confirm all frames so far without delay. Returns the mark to give to `is_acknowledged`.
    virtual uint64_t request_acknowledgement() = 0;
    [[nodiscard]] virtual bool is_acknowledged(uint64_t mark) const = 0;

private:
    size_t whole_limit_;
};

// Where links put what they receive. None of this may throw, or destroy a link.
class Sink {
public:
    // Returns whether more frames are wanted in this poll. A link may cut a payload anywhere, and deliver the rest as
    // `more` frames.
    virtual bool deliver(Remote& from, const FrameHeader& header, std::span<const std::byte> payload) noexcept = 0;
    // The memory that the peer's next `more` bytes are bound for, if they may be read straight into it and delivered
    // from there.
    virtual std::span<std::byte> landing(Remote& from) noexcept = 0;

    virtual Remote& identify(const Address& address) noexcept = 0;
    // The peer closed its endpoint, and all it sent has been delivered.
    virtual void on_departed(Remote& remote) noexcept = 0;
    virtual void on_failed(Remote& remote, const std::string& reason) noexcept = 0;

protected:
    ~Sink() = default;
};

}  // namespace yuba::link

#pragma once

#include "endpoint/peer.h"
#include "endpoint/request.h"

namespace yuba::endpoint {

// This endpoint's accesses to one peer's memory. Replies come in the order asked, so a count names them.
class Requester {
public:
    Requester(Peer& peer, List<Operation>& finished) : peer_(peer), finished_(finished) {}

    // Throws an Error unless the access is well-formed.
    static void prepare(Access& access);

    bool try_start(const Intent& intent, std::span<const std::byte> bytes);
    void enqueue(Access& access) { queued_.push_back(access); }
    // Writes what the outlet takes, and returns whether that was anything.
    bool advance();
    [[nodiscard]] bool has_backlog() const { return !queued_.empty(); }
    [[nodiscard]] bool is_idle() const { return queued_.empty() && awaiting_.empty(); }

    // Both throw a ProtocolError. The first takes a frame's header, and the second each part of its payload.
    void on_reply(const link::FrameHeader& header);
    void on_result(std::span<const std::byte> bytes);
    [[nodiscard]] std::span<std::byte> landing() const;

    // Ends every access, and returns whether there was one.
    bool abandon(Status status);

private:
    [[nodiscard]] bool may_open(const Request& request) const;
    bool write_joined(const Request& request, std::span<const std::byte> bytes);
    size_t write_opening(Access& access);
    size_t write_next_piece(Access& access);
    void finish_first(Status status);

    Peer& peer_;
    List<Operation>& finished_;
    List<Access> queued_;
    List<Access> awaiting_;
    uint64_t answered_ = 0;
    size_t cost_ = 0;
    size_t long_reads_ = 0;
};

}  // namespace yuba::endpoint

#pragma once

#include <vector>

#include "base/counters.h"
#include "endpoint/handles.h"
#include "endpoint/peer.h"

namespace yuba::endpoint {

// The sending half of the protocol. A message goes eagerly, with its bytes, if it is small and there is credit for it.
// Otherwise it is announced, and its bytes follow when a receive grants them.
class Sender {
public:
    explicit Sender(List<Operation>& finished) : finished_(finished) {}

    // Naming the writer's type lets its code be inlined, so that the header goes from registers straight to the ring.
    bool try_send(Peer& peer, const Envelope& envelope, std::span<const std::byte> bytes) {
        if (peer.writer) [[likely]]
            return try_send_by(*peer.writer, peer, envelope, bytes);
        enclose_credit(peer);
        return peer.outlet != nullptr && try_send_by(*peer.outlet, peer, envelope, bytes);
    }

    static bool lacks_credit(const Peer& peer, size_t size) {
        return size <= peer.eager_limit && credit_for(size) > peer.out.credit;
    }

    void start(Send& send);
    void send_control(Peer& peer, const link::FrameHeader& header);
    void owe_credit(Peer& peer, size_t credit) {
        peer.in.credit_owed += credit;
        if (peer.in.credit_owed >= (peer.local ? credit_worth_returning : credit_worth_a_packet)) [[unlikely]]
            return_credit(peer);
    }

    // Both throw a ProtocolError.
    void on_grant(Peer& peer, const link::FrameHeader& header);
    static void on_credit(Peer& peer, const link::FrameHeader& header);

    [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
    // Goes on where outlets had no room. Returns whether anything moved.
    bool pump();

    // Whether something waits that the application has no reason to call back for.
    [[nodiscard]] bool has_unattended_work() const { return unattended_ != 0; }
    [[nodiscard]] bool has_open_sends() const { return open_sends_ != 0; }
    // Ends every send to the peer, and returns whether there was one.
    bool abandon(Peer& peer, Status status);

private:
    template <typename Outlet>
    static bool try_send_by(Outlet& outlet, Peer& peer, const Envelope& envelope, std::span<const std::byte> bytes) {
        if (peer.out.backlogged || bytes.size() > outlet.whole_limit() || !may_go_eagerly(peer, bytes.size()))
            [[unlikely]] {
            return false;
        }
        const link::FrameHeader header = header_for(link::FrameKind::message, envelope, bytes.size());
        if (outlet.write(header, Buffer::at(bytes.data(), bytes.size()), link::Hold::copy) == Outlet::no_room)
            return false;
        peer.out.credit -= credit_for(bytes.size());
        count_message(peer);
        return true;
    }

    static bool may_go_eagerly(const Peer& peer, size_t size) {
        return size <= peer.eager_limit && credit_for(size) <= peer.out.credit;
    }
    static void count_message(const Peer& peer) { count(peer.local ? Counter::shm_messages : Counter::tcp_messages); }
    static link::FrameHeader header_for(link::FrameKind kind, const Envelope& envelope, size_t size) {
        const uint8_t flags = (envelope.has_data ? link::has_data : 0) |
                              (envelope.space == Space::untagged ? link::untagged : 0) | envelope.hints;
        return {.key = envelope.key, .data = envelope.data, .kind = kind, .flags = flags, .length = size};
    }

    // Before a message.
    void enclose_credit(Peer& peer) {
        if (peer.in.credit_owed >= credit_worth_returning) return_credit(peer);
    }
    void return_credit(Peer& peer);
    void advance_or_backlog(Peer& peer);
    bool advance(Peer& peer);
    bool write_control(Peer& peer);
    bool write_queued(Send& send);
    bool write_opening(Send& send);
    bool write_granted(Send& send);
    bool write_bytes(Send& send, const link::FrameHeader& header, link::Hold hold);
    void await_acknowledgement(Send& send);
    void finish(Send& send, Status status = Status::ok);

    List<Operation>& finished_;
    Handles<Send> handles_;
    std::vector<Peer*> backlog_;
    size_t open_sends_ = 0;
    size_t unattended_ = 0;  // such sends, and control frames
    uint64_t steps_ = 0;
};

}  // namespace yuba::endpoint

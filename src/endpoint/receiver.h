#pragma once

#include <array>
#include <functional>

#include "endpoint/handles.h"
#include "endpoint/matcher.h"
#include "endpoint/sender.h"

namespace yuba::endpoint {

// The receiving half of the protocol: matches what arrives, keeps what comes early, and grants and credits in return.
class Receiver {
public:
    Receiver(Sender& sender, List<Operation>& finished) : sender_(sender), finished_(finished) {}
    Receiver(const Receiver&) = delete;
    Receiver& operator=(const Receiver&) = delete;
    ~Receiver();

    // Throws a ProtocolError.
    void on_frame(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload) {
        header.kind == link::FrameKind::message ? on_message(peer, header, payload) : on_other(peer, header, payload);
    }
    static std::span<std::byte> landing(Peer& peer);

    Message* find(const Pattern& pattern) { return matcher(pattern.space).find_message(pattern); }
    // Takes a found message out of matching, for a later `receive`.
    void claim(Message& message);
    void receive(Message& claimed, Receive& receive);
    // Takes the earliest message that fits, or else waits for one. Returns whether it waits.
    bool start(Receive& receive) {
        while (Message* message = find(receive.pattern)) {
            matcher(receive.pattern.space).remove(*message);
            Receive* part = receive.is_divisible ? receive.split_off(message->arrival.size) : nullptr;
            take(*message, part != nullptr ? *part : receive);
            if (part == nullptr) return false;
        }
        matcher(receive.pattern.space).post(receive);
        return true;
    }
    // Ends a receive that waits for a message; leaves any other alone.
    void withdraw(Receive& receive, Status status);

    [[nodiscard]] size_t receive_count() const { return matchers_[0].receive_count() + matchers_[1].receive_count(); }

    [[nodiscard]] bool has_transfers() const { return !handles_.empty(); }

    // These end receives, and return whether there was one: those that wait for a message, and those under way.
    bool withdraw_if(const std::function<bool(const Receive&)>& predicate, Status status);
    bool abandon_transfers(Peer& peer, Status status);
    // Lets go of every message that waits for a receive, now and from now on, so that its sender can finish.
    void decline_messages();

private:
    Matcher& matcher(Space space) { return matchers_[static_cast<size_t>(space)]; }

    void on_message(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload);
    void on_other(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload);
    void on_announcement(Peer& peer, const link::FrameHeader& header);
    bool admit(Peer& peer, const link::FrameHeader& header);
    void keep(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload);
    void on_data(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload);
    void on_more(Peer& peer, std::span<const std::byte> payload);
    void take(Message& message, Receive& receive);
    void requite(Peer& peer, size_t size, uint32_t send_handle);
    void accept_announced(Receive& receive, const Arrival& arrival, uint32_t send_handle);
    void grant_nothing(Peer& peer, uint32_t send_handle);
    void finish(Receive& receive, Status status);
    void finish(Receive& receive);

    Sender& sender_;
    List<Operation>& finished_;
    std::array<Matcher, 2> matchers_;
    Handles<Receive> handles_;
    Pool<Message> messages_;
    List<Message> claimed_;
    bool declining_ = false;
};

}  // namespace yuba::endpoint

#include "endpoint/receiver.h"

#include <algorithm>

#include "base/copy.h"
#include "base/error.h"

namespace yuba::endpoint {
namespace {

using link::FrameHeader;
using link::FrameKind;

Arrival arrival_of(Peer& peer, const FrameHeader& header) {
    const Space space = (header.flags & link::untagged) != 0 ? Space::untagged : Space::tagged;
    return {&peer, {header.key, header.data, (header.flags & link::has_data) != 0, space}, header.length};
}

void pair_up(Receive& receive, const Arrival& arrival) {
    // Field by field, since a wide load of what was just stored in parts would stall.
    const Envelope& envelope = arrival.envelope;
    receive.arrival = {arrival.source, {envelope.key, envelope.data, envelope.has_data, envelope.space}, arrival.size};
    receive.moved = 0;
    receive.to_move = std::min(arrival.size, receive.buffer.size);
    receive.handle = 0;
}

// Drops what does not fit.
[[gnu::always_inline]] inline void store(Receive& receive, std::span<const std::byte> bytes) {
    const size_t size = std::min(bytes.size(), receive.to_move - receive.moved);
    if (receive.buffer.scattered != nullptr) [[unlikely]] {
        if (size != 0) receive.buffer.scattered->unpack(bytes.first(size));
    } else if (std::byte* place = receive.buffer.base + receive.moved; place != bytes.data()) {
        copy_bytes(place, bytes.data(), size);
    }
    receive.moved += size;
}

void store(Message& message, std::span<const std::byte> bytes) {
    if (std::byte* place = message.bytes() + message.stored; place != bytes.data())
        copy_bytes(place, bytes.data(), bytes.size());
    message.stored += bytes.size();
}

[[noreturn, gnu::cold, gnu::noinline]] void reject(const char* what) { throw ProtocolError("it sent {}", what); }

}  // namespace

Receiver::~Receiver() {
    for (Matcher& matcher : matchers_) {
        for (Message* message : matcher.messages()) claim(*message);
    }
    claimed_.clear_and_dispose([this](Message* message) { messages_.destroy(*message); });
}

void Receiver::on_other(Peer& peer, const FrameHeader& header, std::span<const std::byte> payload) {
    switch (header.kind) {
        case FrameKind::announcement:
            if (!payload.empty()) reject("more bytes than its message has");
            return on_announcement(peer, header);
        case FrameKind::data: return on_data(peer, header, payload);
        case FrameKind::more: return on_more(peer, payload);
        case FrameKind::grant: return sender_.on_grant(peer, header);
        case FrameKind::credit: return Sender::on_credit(peer, header);
        default: reject("a frame of an unknown kind");
    }
}

// Returns false if the message is declined.
inline bool Receiver::admit(Peer& peer, const FrameHeader& header) {
    if (peer.in.eager_remaining != 0) reject("a message in the middle of another");
    peer.in.receive = nullptr;
    if (declining_) [[unlikely]]
        grant_nothing(peer, header.handle);
    return !declining_;
}

[[gnu::flatten]] void Receiver::on_message(Peer& peer, const FrameHeader& header, std::span<const std::byte> payload) {
    Peer::Inbound& in = peer.in;
    const Arrival arrival = arrival_of(peer, header);
    const uint32_t send_handle = header.handle;
    if (payload.size() > arrival.size) reject("more bytes than its message has");
    if (!admit(peer, header)) [[unlikely]]
        return;
    in.credit_used += credit_for(arrival.size);
    if (in.credit_used > credit_window) reject("more than its credit");
    const size_t remaining = in.eager_remaining = arrival.size - payload.size();

    Receive* receive = matcher(arrival.envelope.space).take_receive(arrival);
    if (receive == nullptr) [[unlikely]]
        return keep(peer, header, payload);
    pair_up(*receive, arrival);
    store(*receive, payload);
    if (remaining == 0) [[likely]] {
        finish(*receive);
    } else {
        in.receive = receive;
    }
    requite(peer, arrival.size, send_handle);
}

void Receiver::on_announcement(Peer& peer, const FrameHeader& header) {
    const Arrival arrival = arrival_of(peer, header);
    if (!admit(peer, header)) return;
    Receive* receive = matcher(arrival.envelope.space).take_receive(arrival);
    receive != nullptr ? accept_announced(*receive, arrival, header.handle) : keep(peer, header, {});
}

[[gnu::noinline]] void Receiver::keep(Peer& peer, const FrameHeader& header, std::span<const std::byte> payload) {
    Message& message = messages_.create(arrival_of(peer, header), header.kind == FrameKind::message, header.handle);
    matcher(message.arrival.envelope.space).add(message);
    store(message, payload);
    if (peer.in.eager_remaining != 0) peer.in.message = &message;
}

void Receiver::on_data(Peer& peer, const FrameHeader& header, std::span<const std::byte> payload) {
    if (declining_) return;
    Receive* receive = handles_.find(header.handle);
    if (receive == nullptr || receive->arrival.source != &peer || header.key != receive->moved ||
        peer.in.eager_remaining != 0) {
        reject("data that was not granted");
    }
    peer.in.receive = receive;
    on_more(peer, payload);
}

void Receiver::on_more(Peer& peer, std::span<const std::byte> payload) {
    if (declining_) return;
    Peer::Inbound& in = peer.in;
    size_t remaining = in.eager_remaining;
    if (remaining == 0 && in.receive != nullptr) remaining = in.receive->to_move - in.receive->moved;
    if (remaining == 0 || payload.size() > remaining) reject("more bytes than its message has");
    if (in.eager_remaining != 0) in.eager_remaining -= payload.size();

    const bool complete = payload.size() == remaining;
    if (in.receive != nullptr) {
        store(*in.receive, payload);
        if (complete) finish(*std::exchange(in.receive, nullptr));
    } else {
        store(*in.message, payload);
        if (complete) in.message = nullptr;
    }
}

std::span<std::byte> Receiver::landing(Peer& peer) {
    if (Message* message = peer.in.message) return {message->bytes() + message->stored, peer.in.eager_remaining};
    const Receive* receive = peer.in.receive;
    if (receive == nullptr || receive->buffer.scattered != nullptr) return {};
    return {receive->buffer.base + receive->moved, receive->to_move - receive->moved};
}

void Receiver::claim(Message& message) {
    matcher(message.arrival.envelope.space).remove(message);
    claimed_.push_back(message);
}

void Receiver::receive(Message& claimed, Receive& receive) {
    claimed_.erase(claimed_.iterator_to(claimed));
    take(claimed, receive);
}

void Receiver::take(Message& message, Receive& receive) {
    Peer& peer = *message.arrival.source;
    if (!message.eager) {
        accept_announced(receive, message.arrival, message.send_handle);
    } else {
        pair_up(receive, message.arrival);
        requite(peer, message.arrival.size, message.send_handle);
        store(receive, {message.bytes(), message.stored});
        if (message.stored == message.arrival.size) {
            finish(receive);
        } else if (peer.is_gone()) {
            finish(receive, Status::peer_lost);
        } else {
            peer.in.message = nullptr;
            peer.in.receive = &receive;
        }
    }
    messages_.destroy(message);
}

// For an eager message that has been matched.
inline void Receiver::requite(Peer& peer, size_t size, uint32_t send_handle) {
    grant_nothing(peer, send_handle);
    sender_.owe_credit(peer, credit_for(size));
}

void Receiver::accept_announced(Receive& receive, const Arrival& arrival, uint32_t send_handle) {
    pair_up(receive, arrival);
    Peer& peer = *arrival.source;
    if (receive.to_move == 0) {
        grant_nothing(peer, send_handle);
        return finish(receive);
    }
    if (peer.is_gone()) return finish(receive, Status::peer_lost);
    handles_.assign(receive);
    sender_.send_control(
        peer, {.data = receive.handle, .handle = send_handle, .kind = FrameKind::grant, .length = receive.to_move});
}

inline void Receiver::grant_nothing(Peer& peer, uint32_t send_handle) {
    if (send_handle != 0) sender_.send_control(peer, {.handle = send_handle, .kind = FrameKind::grant});
}

inline void Receiver::finish(Receive& receive) {
    finish(receive, receive.arrival.size > receive.to_move ? Status::truncated : Status::ok);
}

inline void Receiver::finish(Receive& receive, Status status) {
    handles_.release(receive);
    receive.status = status;
    finished_.push_back(receive);
}

void Receiver::withdraw(Receive& receive, Status status) {
    if (!receive.is_posted) return;
    matcher(receive.pattern.space).withdraw(receive);
    pair_up(receive, {.source = receive.pattern.source, .envelope = {}});
    finish(receive, status);
}

bool Receiver::withdraw_if(const std::function<bool(const Receive&)>& predicate, Status status) {
    bool found = false;
    for (Matcher& matcher : matchers_) {
        for (Receive* receive : matcher.receives()) {
            if (!predicate(*receive)) continue;
            withdraw(*receive, status);
            found = true;
        }
    }
    return found;
}

bool Receiver::abandon_transfers(Peer& peer, Status status) {
    bool found = peer.in.receive != nullptr;
    if (found) finish(*std::exchange(peer.in.receive, nullptr), status);
    peer.in.message = nullptr;
    peer.in.eager_remaining = 0;
    handles_.for_each([&](Receive& receive) {
        if (receive.arrival.source != &peer) return;
        finish(receive, status);
        found = true;
    });
    return found;
}

void Receiver::decline_messages() {
    declining_ = true;
    for (Matcher& matcher : matchers_) {
        for (Message* message : matcher.messages()) claim(*message);
    }
    for (const Message& message : claimed_) grant_nothing(*message.arrival.source, message.send_handle);
}

}  // namespace yuba::endpoint

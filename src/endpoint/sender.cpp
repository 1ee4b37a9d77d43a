#include "endpoint/sender.h"

#include "base/error.h"

namespace yuba::endpoint {
namespace {

using link::FrameHeader;
using link::FrameKind;
using link::Hold;
using Stage = Send::Stage;

constexpr size_t no_room = link::Outlet::no_room;

// Bytes need no copy if their send outlasts the acknowledgement anyway, and long ones are not worth one.
Hold hold_when_eager(const Send& send) {
    const bool is_long = send.until == Until::reusable && send.buffer.size > net::longest_copied_message;
    return send.until == Until::delivered || is_long ? Hold::lend : Hold::copy;
}

}  // namespace

void Sender::start(Send& send) {
    send.status = Status::ok;
    send.stage = Stage::queued;
    send.moved = 0;
    send.to_move = send.buffer.size;
    send.handle = 0;
    ++open_sends_;
    if (send.unattended) ++unattended_;
    enclose_credit(*send.peer);
    send.peer->out.queued.push_back(send);
    advance_or_backlog(*send.peer);
}

void Sender::send_control(Peer& peer, const FrameHeader& header) {
    if (peer.is_gone()) return;
    if (peer.outlet != nullptr && peer.outlet->write(header, {}, Hold::copy) != no_room) return;
    peer.out.control.push_back(header);
    ++unattended_;
    advance_or_backlog(peer);
}

[[gnu::noinline]] void Sender::return_credit(Peer& peer) {
    peer.in.credit_used -= peer.in.credit_owed;
    send_control(peer, {.kind = FrameKind::credit, .length = std::exchange(peer.in.credit_owed, 0)});
}

void Sender::advance_or_backlog(Peer& peer) {
    if (advance(peer) || peer.out.backlogged) return;
    peer.out.backlogged = true;
    backlog_.push_back(&peer);
}

bool Sender::pump() {
    const uint64_t before = steps_;
    std::erase_if(backlog_, [this](Peer* peer) {
        peer->out.backlogged = !advance(*peer);
        return !peer->out.backlogged;
    });
    return steps_ != before;
}

// Returns whether nothing is left to do for the peer. Bulk data goes last, so it never cuts into an eager message.
bool Sender::advance(Peer& peer) {
    Peer::Outbound& out = peer.out;
    if (peer.outlet == nullptr || (!out.control.empty() && !write_control(peer))) return false;
    while (!out.unacknowledged.empty() &&
           peer.outlet->is_acknowledged(out.unacknowledged.front().acknowledgement_mark)) {
        Send& send = out.unacknowledged.front();
        out.unacknowledged.pop_front();
        finish(send);
    }
    while (!out.queued.empty()) {
        if (!write_queued(out.queued.front())) return false;
    }
    while (!out.granted.empty()) {
        if (!write_granted(out.granted.front())) return false;
    }
    return out.unacknowledged.empty();
}

bool Sender::write_control(Peer& peer) {
    std::vector<FrameHeader>& control = peer.out.control;
    auto next = control.begin();
    for (; next != control.end() && peer.outlet->write(*next, {}, Hold::copy) != no_room; ++next) {
        --unattended_;
        ++steps_;
    }
    control.erase(control.begin(), next);
    return control.empty();
}

bool Sender::write_queued(Send& send) {
    if (send.stage == Stage::queued && !write_opening(send)) return false;
    while (send.stage == Stage::sending_eagerly && send.moved < send.to_move) {
        if (!write_bytes(send, {.kind = FrameKind::more, .flags = send.envelope.hints}, hold_when_eager(send)))
            return false;
    }
    send.peer->out.queued.pop_front();
    if (send.handle != 0) {
        send.stage = Stage::awaiting_grant;
    } else if (hold_when_eager(send) == Hold::lend) {
        await_acknowledgement(send);
    } else {
        finish(send);
    }
    return true;
}

bool Sender::write_opening(Send& send) {
    Peer& peer = *send.peer;
    const size_t size = send.buffer.size;
    const bool eager = may_go_eagerly(peer, size);
    FrameHeader header = header_for(eager ? FrameKind::message : FrameKind::announcement, send.envelope, size);
    if (!eager || send.until == Until::matched) {
        handles_.assign(send);
        header.handle = send.handle;
    }
    if (eager ? !write_bytes(send, header, hold_when_eager(send))
              : peer.outlet->write(header, {}, Hold::copy) == no_room) {
        handles_.release(send);
        return false;
    }
    ++steps_;
    count_message(peer);
    if (eager) {
        peer.out.credit -= credit_for(size);
        send.stage = Stage::sending_eagerly;
    } else {
        count(Counter::rendezvous_messages);
        send.stage = Stage::awaiting_grant;
    }
    return true;
}

bool Sender::write_granted(Send& send) {
    for (const size_t pause_at = send.moved + bulk_per_turn; send.moved < send.to_move;) {
        const FrameHeader header{
            .key = send.moved, .handle = send.receive_handle, .kind = FrameKind::data, .flags = send.envelope.hints};
        if (send.moved >= pause_at || !write_bytes(send, header, Hold::lend)) return false;
    }
    send.peer->out.granted.pop_front();
    await_acknowledgement(send);
    return true;
}

bool Sender::write_bytes(Send& send, const FrameHeader& header, Hold hold) {
    Buffer rest = send.buffer;
    rest.size = send.to_move - send.moved;
    if (rest.scattered == nullptr) rest.base += send.moved;
    const size_t written = send.peer->outlet->write(header, rest, hold);
    if (written == no_room) return false;
    send.moved += written;
    ++steps_;
    return true;
}

void Sender::await_acknowledgement(Send& send) {
    send.acknowledgement_mark = send.peer->outlet->request_acknowledgement();
    if (send.peer->outlet->is_acknowledged(send.acknowledgement_mark)) return finish(send);
    send.stage = Stage::awaiting_acknowledgement;
    send.peer->out.unacknowledged.push_back(send);
}

void Sender::on_grant(Peer& peer, const FrameHeader& header) {
    Send* send = handles_.find(header.handle);
    if (send == nullptr || send->peer != &peer || header.length > send->to_move - send->moved ||
        (header.length != 0 && send->moved != 0)) {
        throw ProtocolError("it granted {} bytes that were not offered", uint64_t{header.length});
    }
    handles_.release(*send);
    // An eager message can be matched before its last piece is out. It then finishes like any other.
    if (send->stage == Stage::sending_eagerly) return;
    if (header.length == 0) return finish(*send);
    send->to_move = header.length;
    send->receive_handle = header.data;
    send->stage = Stage::sending_granted;
    peer.out.granted.push_back(*send);
    if (!std::exchange(peer.out.backlogged, true)) backlog_.push_back(&peer);
}

void Sender::on_credit(Peer& peer, const FrameHeader& header) {
    if (header.length > credit_window - peer.out.credit) throw ProtocolError("it returned credit that it never had");
    peer.out.credit += header.length;
}

void Sender::finish(Send& send, Status status) {
    send.status = status;
    --open_sends_;
    if (send.unattended) --unattended_;
    finished_.push_back(send);
}

bool Sender::abandon(Peer& peer, Status status) {
    const size_t open_before = open_sends_;
    const auto end = [&](Send* send) {
        handles_.release(*send);
        finish(*send, status);
    };
    for (List<Send>* list : {&peer.out.unacknowledged, &peer.out.granted, &peer.out.queued})
        list->clear_and_dispose(end);
    handles_.for_each([&](Send& send) {
        if (send.peer == &peer) end(&send);
    });
    unattended_ -= std::exchange(peer.out.control, {}).size();
    if (std::exchange(peer.out.backlogged, false)) std::erase(backlog_, &peer);
    return open_sends_ != open_before;
}

}  // namespace yuba::endpoint

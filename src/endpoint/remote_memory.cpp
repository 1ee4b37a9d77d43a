#include "endpoint/remote_memory.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace yuba::endpoint {
namespace {

bool waits_for_outlet(const Dealings& dealings) {
    return dealings.requester.has_backlog() || dealings.responder.has_backlog();
}

}  // namespace

void RemoteMemory::conceal(uint64_t key, uint64_t address) {
    const Region* region = regions_.find(key, address);
    if (region == nullptr || region->address != address) return;
    for (auto& entry : dealings_) entry.second.responder.let_go_of(*region);
    regions_.remove(key, address);
}

Dealings& RemoteMemory::dealings_with(Peer& peer) {
    if (peer.dealings == nullptr)
        peer.dealings = &dealings_.try_emplace(&peer, peer, regions_, finished_).first->second;
    return *peer.dealings;
}

void RemoteMemory::start(Access& access) {
    Dealings& dealings = dealings_with(*access.peer);
    dealings.requester.enqueue(access);
    if (access.peer->outlet != nullptr) dealings.requester.advance();
    note_backlog(dealings);
}

void RemoteMemory::on_frame(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload) {
    Dealings& dealings = dealings_with(peer);
    if (header.kind != link::FrameKind::more) {
        if (header.kind > link::FrameKind::reply) throw ProtocolError("it sent a frame of an unknown kind");
        if (dealings.frame_remaining != 0) throw ProtocolError("it sent a frame in the middle of another");
        if (header.kind == link::FrameKind::reply) dealings.requester.on_reply(header);
        dealings.frame_kind = header.kind;
        dealings.frame_remaining = header.length;
    }
    if (payload.size() > dealings.frame_remaining) throw ProtocolError("it sent more bytes than its frame has");
    dealings.frame_remaining -= payload.size();
    if (dealings.frame_kind == link::FrameKind::request) {
        dealings.responder.take(payload);
        note_backlog(dealings);
    } else if (!payload.empty()) {
        dealings.requester.on_result(payload);
    }
}

std::span<std::byte> RemoteMemory::landing(const Peer& peer) {
    const Dealings& dealings = *peer.dealings;
    return dealings.frame_kind == link::FrameKind::request ? dealings.responder.landing()
                                                           : dealings.requester.landing();
}

void RemoteMemory::note_backlog(Dealings& dealings) {
    if (waits_for_outlet(dealings) && !std::exchange(dealings.backlogged, true)) backlog_.push_back(&dealings);
}

bool RemoteMemory::pump_backlog() {
    bool moved = false;
    std::erase_if(backlog_, [&](Dealings* dealings) {
        if (dealings->peer.outlet == nullptr) return false;
        moved |= dealings->responder.advance();
        moved |= dealings->requester.advance();
        dealings->backlogged = waits_for_outlet(*dealings);
        return !dealings->backlogged;
    });
    return moved;
}

bool RemoteMemory::is_idle() const {
    return !has_backlog() &&
           std::ranges::all_of(dealings_, [](const auto& entry) { return entry.second.requester.is_idle(); });
}

bool RemoteMemory::abandon(Peer& peer, Status status) {
    Dealings* dealings = std::exchange(peer.dealings, nullptr);
    if (dealings == nullptr) return false;
    const bool was_busy = dealings->requester.abandon(status);
    std::erase(backlog_, dealings);
    dealings_.erase(&peer);
    return was_busy;
}

}  // namespace yuba::endpoint

#pragma once

#include <unordered_map>
#include <vector>

#include "endpoint/requester.h"
#include "endpoint/responder.h"

namespace yuba::endpoint {

// The accesses between this endpoint and one peer, both ways.
struct Dealings {
    Dealings(Peer& peer, const Regions& regions, List<Operation>& finished)
        : peer(peer), requester(peer, finished), responder(peer, regions, finished) {}

    Peer& peer;
    Requester requester;
    Responder responder;
    // The frame that the link is delivering in parts.
    link::FrameKind frame_kind = link::FrameKind::request;
    size_t frame_remaining = 0;
    bool backlogged = false;
};

// An endpoint's regions and its dealings with peers. Each of their frames states its own length, so they may come
// between any two frames of a message.
class RemoteMemory {
public:
    explicit RemoteMemory(List<Operation>& finished) : finished_(finished) {}

    [[nodiscard]] bool has_regions() const { return !regions_.is_empty(); }
    bool expose(uint64_t key, const Region& region) { return regions_.add(key, region); }
    void conceal(uint64_t key, uint64_t address);

    bool try_start(Peer& peer, const Intent& intent, std::span<const std::byte> bytes) {
        return !peer.is_gone() && dealings_with(peer).requester.try_start(intent, bytes);
    }
    void start(Access& access);

    static bool is_amid_frame(const Peer& peer) {
        return peer.dealings != nullptr && peer.dealings->frame_remaining != 0;
    }
    static bool claims(const Peer& peer, link::FrameKind kind) {
        return kind >= link::FrameKind::more &&
               (kind == link::FrameKind::more ? is_amid_frame(peer) : kind >= link::FrameKind::request);
    }
    // Throws a ProtocolError.
    void on_frame(Peer& peer, const link::FrameHeader& header, std::span<const std::byte> payload);
    static std::span<std::byte> landing(const Peer& peer);

    [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
    // Goes on where outlets had no room, and sends the replies that are owed. Returns whether anything moved.
    bool pump() { return has_backlog() && pump_backlog(); }

    [[nodiscard]] bool is_idle() const;
    // Ends all dealings with the peer, and returns whether one of our accesses was open.
    bool abandon(Peer& peer, Status status);

private:
    Dealings& dealings_with(Peer& peer);
    void note_backlog(Dealings& dealings);
    bool pump_backlog();

    std::vector<Dealings*> backlog_;
    List<Operation>& finished_;
    Regions regions_;
    std::unordered_map<const Peer*, Dealings> dealings_;
};

}  // namespace yuba::endpoint

#pragma once

#include <cstdint>
#include <vector>

#include "link/call.h"
#include "link/name.h"
#include "topology/router.h"

namespace yuba::net {

inline constexpr size_t max_direct_payload = 640 * 1024;
inline constexpr size_t max_relayed_payload = 64 * 1024;
inline constexpr size_t max_steps = UINT8_MAX;
// No byte is sent further than this ahead of what is acknowledged.
inline constexpr uint64_t max_ahead = 16 * 1024 * 1024;

enum class PacketKind : uint8_t {
    // These take a relay's credit, and wait their turn.
    data,   // `size` bytes of the stream, from `offset`
    probe,  // follows the data on its path, and asks for an answer
    // These go at once, or not at all.
    answer,   // acknowledges; with `echo`, also repeats a packet's `path` and `mark`
    refusal,  // the sender has given the receiver up; its `acknowledged` means nothing
    bounce,   // from a relay: the packet's `path` has `trouble` at the step `subject`
    // These concern only their trunk.
    credit,   // the relay has room for `mark` more bytes on the virtual network `subject`
    surplus,  // the sender gives that much credit back
};

enum PacketFlag : uint8_t {
    echo = 1,         // asks for an answer, or is the answer asked for
    urgent = 2,       // to be acknowledged as soon as all before it has come
    express = 4,      // so small that it may overtake
    starved = 8,      // it took its sender's last credit on this trunk
    roundabout = 16,  // its path is longer than the route, or far slower
    crowded = 32,     // and has met other hosts' traffic that had a better right; an echo repeats this
};

struct PacketHeader {
    uint64_t offset = 0;
    uint64_t acknowledged = 0;  // how much of the opposite stream has come, without a gap
    uint32_t size = 0;
    uint32_t mark = 0;
    uint16_t path = 0;
    PacketKind kind = PacketKind::data;
    uint8_t flags = 0;
    uint8_t steps = 0;  // of the route that follows the header; a packet that meets no relay has none
    uint8_t step = 0;   // the one that it is taking
    uint8_t subject = 0;
    link::Trouble trouble = link::Trouble::none;

    [[nodiscard]] bool has(PacketFlag flag) const { return (flags & flag) != 0; }
    [[nodiscard]] bool takes_credit() const { return kind <= PacketKind::probe; }
};
static_assert(sizeof(PacketHeader) == 32 && std::has_unique_object_representations_v<PacketHeader>);

// A topology::Hop on the wire.
struct Step {
    uint16_t node = 0;
    uint8_t leaves_by = 0;
    uint8_t arrives_by = 0;
    uint8_t network = 0;
    uint8_t unused = 0;

    bool operator==(const Step&) const = default;
};

// The sender chooses the whole route, so relays keep no tables and no packet can loop.
struct Route {
    link::Name source;
    link::Name destination;
    std::vector<Step> steps;

    // The way back for a packet that has taken the steps up to `last`, as if from its destination.
    [[nodiscard]] Route back_from(size_t last) const;
    // Who is at the end of a step.
    [[nodiscard]] link::Name after(size_t step) const {
        return step + 1 == steps.size() ? destination : link::Name::of_relay(steps[step].node);
    }
};

// All of a packet but its payload.
struct Packet {
    PacketHeader header;
    Route route;
};

inline constexpr size_t head_size(size_t steps) {
    return sizeof(PacketHeader) + (steps == 0 ? 0 : 2 * sizeof(link::Name) + steps * sizeof(Step));
}

// Fills in the header's `steps`.
size_t write_head(PacketHeader header, const Route& route, std::span<std::byte, head_size(max_steps)> head);
// Throws a ProtocolError. The bytes are as many as their header's `steps` call for.
void read_head(std::span<const std::byte> head, Packet& packet);

// What a relay lends on each virtual network of each trunk, whatever the state of its pool.
inline constexpr size_t least_credit = 160 * 1024;
inline constexpr size_t credit_for(size_t payload, size_t steps) { return payload + head_size(steps) + 128; }
inline constexpr size_t max_packet_credit = credit_for(max_relayed_payload, max_steps);

}  // namespace yuba::net

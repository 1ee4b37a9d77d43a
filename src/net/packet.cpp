#include "net/packet.h"

#include <cstring>

#include "base/error.h"

namespace yuba::net {
namespace {

constexpr size_t source_at = sizeof(PacketHeader);
constexpr size_t destination_at = source_at + sizeof(link::Name);
constexpr size_t steps_at = destination_at + sizeof(link::Name);

void check(const PacketHeader& header) {
    const bool is_routed = header.steps != 0;
    const size_t limit = header.kind != PacketKind::data ? 0 : is_routed ? max_relayed_payload : max_direct_payload;
    if (header.kind > PacketKind::surplus || header.size > limit || header.offset > INT64_MAX ||
        header.trouble > link::Trouble::shortage) {
        throw ProtocolError("it sent a packet of kind {} with {} bytes", static_cast<int>(header.kind), header.size);
    }
    if (is_routed && header.step >= header.steps) throw ProtocolError("it sent a packet past the end of its route");
    if (header.kind >= PacketKind::credit && header.subject >= topology::max_networks) {
        throw ProtocolError("it sent credit for the virtual network {}", header.subject);
    }
}

}  // namespace

Route Route::back_from(size_t last) const {
    Route back{.source = destination, .destination = source, .steps = {}};
    for (size_t step = last + 1; step-- > 0;) {
        back.steps.push_back({.node = step == 0 ? source.node : steps[step - 1].node,
                              .leaves_by = steps[step].arrives_by,
                              .arrives_by = steps[step].leaves_by});
    }
    return back;
}

size_t write_head(PacketHeader header, const Route& route, std::span<std::byte, head_size(max_steps)> head) {
    header.steps = static_cast<uint8_t>(route.steps.size());
    std::memcpy(head.data(), &header, sizeof header);
    if (header.steps != 0) {
        std::memcpy(&head[source_at], &route.source, sizeof route.source);
        std::memcpy(&head[destination_at], &route.destination, sizeof route.destination);
        std::memcpy(&head[steps_at], route.steps.data(), header.steps * sizeof(Step));
    }
    return head_size(header.steps);
}

void read_head(std::span<const std::byte> head, Packet& packet) {
    std::memcpy(&packet.header, head.data(), sizeof packet.header);
    check(packet.header);
    Route& route = packet.route;
    route.steps.resize(packet.header.steps);
    if (route.steps.empty()) return;
    std::memcpy(&route.source, &head[source_at], sizeof route.source);
    std::memcpy(&route.destination, &head[destination_at], sizeof route.destination);
    std::memcpy(route.steps.data(), &head[steps_at], route.steps.size() * sizeof(Step));
    // Relays could wait for each other in a circle if a route ever moved down.
    if (!std::ranges::is_sorted(route.steps, {}, &Step::network) ||
        route.steps.back().network >= topology::max_networks) {
        throw ProtocolError("it sent a route whose virtual networks are out of order");
    }
}

}  // namespace yuba::net

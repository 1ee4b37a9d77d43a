#pragma once

#include <boost/container/deque.hpp>
#include <map>

#include "net/atlas.h"
#include "net/pace.h"

namespace yuba::net {

// Bytes of a stream, by their offsets.
struct Range {
    uint64_t begin;
    uint64_t end;

    [[nodiscard]] size_t size() const { return end - begin; }
    [[nodiscard]] bool contains(uint64_t offset) const { return begin <= offset && offset < end; }
};

// What must be sent again: the end of each range, by its beginning.
using Repeats = std::multimap<uint64_t, uint64_t>;

// A way in a stream's use: what is under way on it, and whether it works.
struct Path {
    enum class Tier : uint8_t { regular, detour, last_resort };
    enum class State : uint8_t {
        untried,
        opening,
        open,
        stalled,  // nothing comes back, but that may be because the peer is stopped
        failed,   // a kernel has said so
    };

    Path(Way way, Trunk& trunk, Tier tier, uint16_t number);

    [[nodiscard]] bool is_out() const { return state >= State::stalled; }
    [[nodiscard]] bool is_refused_by_peer() const {
        return failure.trouble == link::Trouble::refusal && failed_hop + 1 >= way.hops.size();
    }
    [[nodiscard]] bool has_flights() const { return !flights_.empty(); }
    // Whether this byte, which is not yet acknowledged, went this way.
    [[nodiscard]] bool holds(uint64_t offset) const;
    [[nodiscard]] PacketHeader header_for(size_t size, uint8_t flags) const {
        return {.size = static_cast<uint32_t>(size),
                .path = number,
                .flags = static_cast<uint8_t>(flags | (way.is_roundabout ? roundabout : 0))};
    }

    // Sends a packet that the trunk can take.
    void send(PacketHeader header, std::span<const iovec> payload, Time now);
    void probe(Time now);

    void on_acknowledged(uint64_t offset);
    // If the peer still lacks what left ahead of the echoed packet, that is lost.
    void on_echo(const PacketHeader& answer, Time now, Repeats& repeats);
    void write_off(Repeats& repeats);

    const Way way;
    Trunk& trunk;
    const Tier tier;
    const uint16_t number;
    Pace pace;

    State state = State::untried;
    Failure failure;
    size_t failed_hop = 0;
    bool has_worked = false;
    bool is_crowded = false;  // says its latest echo
    Time used_at;
    Duration quiet_for{};  // while an answer was due
    Duration unprobed_for{};

private:
    struct Flight {
        Range range;
        uint64_t mark;  // the first echo that accounts for it
    };

    void repeat_through(uint64_t mark, Repeats& repeats);

    boost::container::deque<Flight> flights_;  // not yet acknowledged, in the order sent
};

}  // namespace yuba::net

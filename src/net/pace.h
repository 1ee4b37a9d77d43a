#pragma once

#include <deque>

#include "net/wiring.h"

namespace yuba::net {

// How fast one path is, as the echoes of its packets show, and so how much it should be given.
//
// A mark counts the bytes that have asked for an echo. A path keeps its packets in order, so an echo accounts for all
// marks up to its own.
class Pace {
public:
    // `declared` is in bytes a second, or 0.
    Pace(double declared, size_t hops);

    [[nodiscard]] double rate() const;
    // Of recent packets, with their time in queues.
    [[nodiscard]] Duration round_trip() const { return round_trip_; }
    [[nodiscard]] size_t in_flight() const { return sent_ - landed_; }
    [[nodiscard]] bool has_room() const;
    // A relay passes a packet on once it has all of it, so slow paths need short ones.
    [[nodiscard]] size_t packet_size() const;
    // Whether so little is under way that the declared speed will do, and a packet need not ask for an echo.
    [[nodiscard]] bool is_at_ease(Time now) const;
    // In how many seconds a packet would arrive: on an idle path, and if sent now.
    [[nodiscard]] double crossing(size_t size) const;
    [[nodiscard]] double arrival(size_t size, Time now) const;

    [[nodiscard]] uint64_t mark() const { return sent_; }
    // Returns the packet's mark. A probe has no size.
    uint64_t note_sent(size_t size, Time now);
    // For a packet that asks for no echo.
    void note_unechoed(size_t size, Time now);
    // An acknowledgement can show that those have come sooner than was reckoned.
    void note_all_landed() { unechoed_until_ = {}; }
    // Returns the whole of the mark. Throws a ProtocolError if it was never sent.
    uint64_t on_echo(uint32_t low_bits, Time now);
    // Nothing in flight will be echoed.
    void write_off();
    // A path that gets nothing shows nothing, so each time that it is passed over it is thought a little better of.
    void note_passed_over();

private:
    struct Sample {
        uint64_t mark;
        Time sent_at;
        size_t load;  // what had to cross a link, in turn, for it to arrive
    };

    double declared_;
    size_t hops_;
    double bytes_;  // these two are sums that fade
    double seconds_;
    Duration round_trip_{};
    uint64_t sent_ = 0;
    uint64_t landed_ = 0;
    Time unechoed_until_;
    std::deque<Sample> samples_;
};

}  // namespace yuba::net

#include "net/path.h"

namespace yuba::net {

Path::Path(Way way, Trunk& trunk, Tier tier, uint16_t number)
    : way(std::move(way)),
      trunk(trunk),
      tier(tier),
      number(number),
      pace(this->way.speed, std::max<size_t>(this->way.hops.size(), 1)) {}

bool Path::holds(uint64_t offset) const {
    return std::ranges::any_of(flights_, [&](const Flight& flight) { return flight.range.contains(offset); });
}

void Path::send(PacketHeader header, std::span<const iovec> payload, Time now) {
    const uint64_t mark = header.has(echo) ? pace.note_sent(header.size, now) : pace.mark() + 1;
    if (!header.has(echo) && tier != Tier::last_resort) pace.note_unechoed(header.size, now);
    header.mark = static_cast<uint32_t>(mark);
    trunk.send(header, way.route, payload);
    used_at = now;

    if (!flights_.empty() && flights_.back().mark == mark && flights_.back().range.end == header.offset) {
        flights_.back().range.end += header.size;
    } else {
        flights_.push_back({{header.offset, header.offset + header.size}, mark});
    }
}

void Path::probe(Time now) {
    PacketHeader header = header_for(0, echo);
    header.kind = PacketKind::probe;
    if (!trunk.can_take(header, way.route)) return;
    header.mark = static_cast<uint32_t>(pace.note_sent(0, now));
    trunk.send(header, way.route);
    used_at = now;
    unprobed_for = {};
}

void Path::on_acknowledged(uint64_t offset) {
    for (; !flights_.empty() && flights_.front().range.begin < offset; flights_.pop_front()) {
        quiet_for = {};
        if (flights_.front().range.end > offset) {
            flights_.front().range.begin = offset;
            return;
        }
    }
    if (flights_.empty()) pace.note_all_landed();
}

void Path::on_echo(const PacketHeader& answer, Time now, Repeats& repeats) {
    const uint64_t mark = pace.on_echo(answer.mark, now);
    is_crowded = answer.has(crowded);
    quiet_for = {};
    for (const Flight& flight : flights_) {
        if (flight.mark > mark) return;
        if (flight.range.contains(answer.acknowledged)) return repeat_through(mark, repeats);
    }
}

void Path::write_off(Repeats& repeats) {
    repeat_through(UINT64_MAX, repeats);
    pace.write_off();
}

void Path::repeat_through(uint64_t mark, Repeats& repeats) {
    for (; !flights_.empty() && flights_.front().mark <= mark; flights_.pop_front()) {
        repeats.emplace(flights_.front().range.begin, flights_.front().range.end);
        ++trunk.jack.traffic.retries;
    }
}

}  // namespace yuba::net

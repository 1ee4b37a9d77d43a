#include "relay/forwarder.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/log.h"

namespace yuba::relay {
namespace {

using namespace std::chrono_literals;
using link::Trouble;
using net::Packet;
using net::PacketHeader;
using net::PacketKind;

// Packets for a process that is stopped would keep the credit that other traffic needs.
constexpr net::Duration time_to_discard = 500ms;
constexpr net::Duration pause_between_calls = 100ms;

size_t cost_of(const Packet& packet) { return net::credit_for(packet.header.size, packet.header.steps); }

// A call is worth making at once after a connection that merely broke.
bool has_failed(const net::Trunk& trunk) { return trunk.failure().trouble > Trouble::garbled; }

void send(net::Trunk& trunk, const Packet& packet, std::span<const std::byte> payload) {
    const iovec piece{const_cast<std::byte*>(payload.data()), payload.size()};
    trunk.send(packet.header, packet.route, {&piece, payload.empty() ? 0U : 1U});
}

}  // namespace

job::Statistics Forwarder::statistics() const {
    job::Statistics statistics = junction_.statistics();
    statistics.peak_buffered_bytes = peak_buffered_;
    return statistics;
}

void Forwarder::on_piece(net::Trunk& trunk, const net::Piece& piece) {
    Berth& from = berth_of(trunk);
    const PacketHeader& header = piece.packet.header;
    if (header.kind == PacketKind::surplus) {
        pool_.take_back(from.accounts[header.subject], header.mark);
        return send_credit(from, header.subject, pool_.release(from.accounts[header.subject], 0, false));
    }
    if (piece.bytes.size() == header.size) return forward(from, piece.packet, piece.bytes);

    const std::span<std::byte> payload = landing(trunk, piece.packet, 0);
    std::byte* place = payload.data() + piece.start;
    if (place != piece.bytes.data()) copy_bytes(place, piece.bytes.data(), piece.bytes.size());
    if (piece.is_last()) forward(from, piece.packet, payload);
}

std::span<std::byte> Forwarder::landing(net::Trunk& trunk, const Packet& packet, size_t position) {
    std::vector<std::byte>& incoming = berth_of(trunk).incoming;
    if (incoming.size() < packet.header.size) incoming.resize(packet.header.size);
    return std::span(incoming).subspan(position, packet.header.size - position);
}

void Forwarder::forward(Berth& from, Packet packet, std::span<const std::byte> payload) {
    PacketHeader& header = packet.header;
    if (header.step + 1 >= header.steps || packet.route.steps[header.step].node != atlas_.own_name().node) {
        throw ProtocolError("it sent a packet that does not pass here");
    }
    if (header.takes_credit())
        CreditPool::spend(from.accounts[packet.route.steps[header.step].network], cost_of(packet));
    ++header.step;
    Berth& to = next_berth(packet);
    const Origin origin{from.trunk.key, from.connection};

    if (!to.trunk.is_open() && junction_.now() - to.failed_at >= pause_between_calls)
        junction_.open(to.trunk, *to.call);
    if (!header.takes_credit()) {
        to.trunk.try_send(header, packet.route);
    } else if (has_failed(to.trunk)) {
        bounce(packet, origin, to.trunk.failure().trouble);
    } else if (to.waiting == 0 && to.trunk.can_take(header, packet.route)) {
        send(to.trunk, packet, payload);
        release(packet, origin, false);
    } else {
        enqueue(to, {std::move(packet), {payload.begin(), payload.end()}, origin});
    }
}

Forwarder::Berth& Forwarder::next_berth(const Packet& packet) {
    const net::Step& step = packet.route.steps[packet.header.step];
    const link::Name next = packet.route.after(packet.header.step);
    if (next.is_relay() && packet.header.step + 1 == packet.header.steps)
        throw ProtocolError("it sent a packet to a relay");
    const net::TrunkKey key{next.bits(), step.leaves_by};
    if (const auto found = berths_.find(key); found != berths_.end() && found->second.call) return found->second;
    link::Call call = atlas_.call_over(step, next);
    Berth& berth = berth_of(junction_.trunk(key, next.is_relay()));
    berth.call = std::move(call);
    return berth;
}

void Forwarder::enqueue(Berth& to, Parcel parcel) {
    const PacketHeader& header = parcel.packet.header;
    const size_t cost = cost_of(parcel.packet);
    if (buffered_ + cost > max_buffered) {
        ++discarded_;
        return release(parcel.packet, parcel.origin, true);
    }
    buffered_ += cost;
    peak_buffered_ = std::max(peak_buffered_, buffered_);
    ++to.waiting;
    Lane& lane = to.lanes[parcel.packet.route.steps[header.step].network];
    (header.has(net::express) ? lane.express : lane.bulk).push_back(std::move(parcel));
    junction_.start_ticking();
    on_room(to.trunk);
}

// Small packets go first. Then the virtual networks take turns, so that one without credit holds up no other.
void Forwarder::on_room(net::Trunk& trunk) {
    Berth& berth = berth_of(trunk);
    for (uint8_t network = 0; network < topology::max_networks; ++network) send_credit(berth, network, 0);
    for (auto& [network, lane] : berth.lanes) {
        while (send_first(berth, lane.express)) {
        }
    }
    for (size_t idle_turns = 0; berth.waiting != 0 && idle_turns < berth.lanes.size();) {
        auto turn = berth.lanes.lower_bound(berth.next_lane);
        if (turn == berth.lanes.end()) turn = berth.lanes.begin();
        berth.next_lane = turn->first + 1;
        // A probe must not overtake what it asks after.
        idle_turns = turn->second.express.empty() && send_first(berth, turn->second.bulk) ? 0 : idle_turns + 1;
    }
}

bool Forwarder::send_first(Berth& to, Queue& queue) {
    if (queue.empty() || !to.trunk.can_take(queue.front().packet.header, queue.front().packet.route)) return false;
    const Parcel& parcel = queue.front();
    send(to.trunk, parcel.packet, parcel.payload);
    buffered_ -= cost_of(parcel.packet);
    --to.waiting;
    to.stuck_for = {};
    release(parcel.packet, parcel.origin, to.waiting != 0);
    queue.pop_front();
    return true;
}

void Forwarder::clear(Berth& berth) {
    for (const auto& [network, lane] : std::exchange(berth.lanes, {})) {
        for (const Queue* queue : {&lane.express, &lane.bulk}) {
            for (const Parcel& parcel : *queue) {
                buffered_ -= cost_of(parcel.packet);
                if (has_failed(berth.trunk)) {
                    bounce(parcel.packet, parcel.origin, berth.trunk.failure().trouble);
                } else {
                    ++discarded_;
                    release(parcel.packet, parcel.origin, true);
                }
            }
        }
    }
    berth.waiting = 0;
    berth.stuck_for = {};
}

Forwarder::Berth* Forwarder::find(const Origin& origin) {
    const auto found = berths_.find(origin.trunk);
    return found != berths_.end() && found->second.connection == origin.connection ? &found->second : nullptr;
}

void Forwarder::bounce(const Packet& packet, const Origin& origin, Trouble trouble) {
    if (Berth* from = find(origin)) {
        const PacketHeader& header = packet.header;
        from->trunk.try_send(
            {.path = header.path, .kind = PacketKind::bounce, .subject = header.step, .trouble = trouble},
            packet.route.back_from(header.step - 1));
    }
    release(packet, origin, true);
}

// More credit helps only a sender that ran out of it while the way ahead was clear.
void Forwarder::release(const Packet& packet, const Origin& origin, bool was_held_up) {
    Berth* from = find(origin);
    if (from == nullptr) return;
    const uint8_t network = packet.route.steps[packet.header.step - 1].network;
    const bool deserves_more = packet.header.has(net::starved) && !was_held_up;
    send_credit(*from, network, pool_.release(from->accounts[network], cost_of(packet), deserves_more));
}

void Forwarder::send_credit(Berth& berth, uint8_t network, size_t credit) {
    size_t& unsent = berth.unsent_credit[network];
    unsent += credit;
    const PacketHeader header{.mark = static_cast<uint32_t>(unsent), .kind = PacketKind::credit, .subject = network};
    if (unsent != 0 && berth.trunk.try_send(header, {})) unsent = 0;
}

void Forwarder::on_opened(net::Trunk& trunk) {
    berth_of(trunk).connection = ++connections_;
    on_room(trunk);
}

void Forwarder::on_closed(net::Trunk& trunk) {
    Berth& berth = berth_of(trunk);
    if (trunk.failure().trouble == Trouble::garbled) log("the relay hung up on a caller: {}", trunk.failure().text);
    berth.connection = 0;
    berth.unsent_credit = {};
    for (CreditPool::Account& account : berth.accounts) pool_.close(account);
    if (has_failed(trunk)) {
        berth.failed_at = junction_.now();
        clear(berth);
    } else if (berth.waiting != 0) {
        junction_.open(trunk, *berth.call);
    }
    junction_.start_ticking();
}

bool Forwarder::on_tick(net::Duration elapsed) {
    bool needs_more = false;
    for (auto entry = berths_.begin(); entry != berths_.end();) {
        Berth& berth = entry->second;
        if (berth.waiting != 0 && (berth.stuck_for += elapsed) >= time_to_discard) clear(berth);
        needs_more |= berth.waiting != 0;
        // Ranks come and go, and nothing is gained by remembering one that has merely hung up or is no more.
        const net::Trunk& trunk = berth.trunk;
        const bool is_spent = !trunk.leads_to_relay && !trunk.is_open() && !trunk.is_dialling() &&
                              (!has_failed(trunk) || trunk.failure().trouble == Trouble::refusal);
        if (is_spent) junction_.remove(trunk);
        entry = is_spent ? berths_.erase(entry) : std::next(entry);
    }
    return needs_more;
}

}  // namespace yuba::relay

#include "net/network.h"

#include "base/error.h"

namespace yuba::net {
namespace {

using namespace std::chrono_literals;

// A halo exchange sends two messages to a neighbour, and gathering just the second would gain nothing. So the second
// is gathered only if the last burst went on after it.
constexpr unsigned short_burst = 2;
constexpr auto max_gap_in_burst = 5us;
constexpr size_t max_gathered = 384 * 1024;

}  // namespace

Network::Network(const Atlas& atlas, Wiring& wiring, Duration patience, link::Sink& sink, Owner& owner)
    : atlas_(atlas), patience_(patience), sink_(sink), owner_(owner), junction_(atlas, wiring, *this) {}

bool Network::flush_or_gather(Stream& stream) {
    if (!stream.listed_for_flush_) return false;
    // Time in the kernel is no gap in the burst.
    const bool has_written = stream.unsent() == 0;
    const auto now = junction_.now();
    const bool in_burst = stream.burst_poll_ == polls_ && (has_written || now - last_send_ <= max_gap_in_burst);
    const bool gathers = in_burst && would_gather(stream) && stream.unsent() < max_gathered;
    stream.burst_poll_ = polls_;
    if (!in_burst) stream.last_burst_length_ = stream.burst_length_;
    stream.burst_length_ = in_burst ? stream.burst_length_ + 1 : 1;
    if (gathers) {
        last_send_ = now;
        return true;
    }
    flush_listed();
    last_send_ = junction_.now();
    return false;
}

bool Network::would_gather(const Stream& stream) const {
    return stream.burst_poll_ == polls_ &&
           (stream.burst_length_ >= short_burst || stream.last_burst_length_ > short_burst);
}

void Network::flush_listed() {
    while (!to_flush_.empty()) {
        Stream& stream = *to_flush_.back();
        to_flush_.pop_back();
        stream.listed_for_flush_ = false;
        stream.flush();
    }
}

void Network::send_answers() {
    for (Stream* stream : to_answer_) stream->report();
    to_answer_.clear();
    must_answer_ = false;
}

void Network::settle() {
    for (const auto& entry : streams_) entry.second->settle();
}

void Network::add(Stream& stream) {
    streams_[stream.callsign_] = &stream;
    list_for_ticks(stream);
}

void Network::remove(Stream& stream) {
    streams_.erase(stream.callsign_);
    std::erase(to_flush_, &stream);
    std::erase(to_answer_, &stream);
    std::erase(to_tick_, &stream);
    for (const Trunk* trunk : stream.trunks_) {
        if (std::erase(users_[trunk], &stream); users_[trunk].empty()) users_.erase(trunk);
    }
    junction_.remove_all_to(stream.callsign_);
}

Stream* Network::find_stream(const Trunk& trunk, const Packet& packet) {
    const auto found = streams_.find(packet.header.steps == 0 ? trunk.key.far_end : packet.route.source.bits());
    return found == streams_.end() ? nullptr : found->second;
}

void Network::on_piece(Trunk& trunk, const Piece& piece) {
    const auto& [header, route] = piece.packet;
    const bool is_relayed = header.steps != 0;
    if (is_relayed != trunk.leads_to_relay || header.kind > PacketKind::bounce ||
        (is_relayed && (route.destination != atlas_.own_name() || route.source.is_relay() ||
                        route.source.node >= atlas_.fabric().size()))) {
        throw ProtocolError("it sent a packet that does not belong here");
    }
    Stream* stream = find_stream(trunk, piece.packet);
    if (stream == nullptr && header.takes_credit()) {
        if (is_relayed) owner_.on_contact(atlas_.address_of(route.source));
        stream = find_stream(trunk, piece.packet);
        // Otherwise it would go on for ever.
        if (stream == nullptr)
            trunk.try_send({.kind = PacketKind::refusal}, is_relayed ? route.back_from(header.step) : Route());
    }
    try {
        if (stream != nullptr) stream->on_piece(trunk, piece);
    } catch (const ProtocolError& error) {
        sink_.on_failed(stream->remote_, error.what());
    }
}

std::span<std::byte> Network::landing(Trunk& trunk, const Packet& packet, size_t position) {
    const Stream* stream = find_stream(trunk, packet);
    return stream == nullptr ? std::span<std::byte>() : stream->landing(packet, position);
}

void Network::on_opened(Trunk& trunk) {
    if (!trunk.leads_to_relay && !streams_.contains(trunk.key.far_end)) {
        owner_.on_contact(trunk.far_address());
        if (!streams_.contains(trunk.key.far_end)) trunk.try_send({.kind = PacketKind::refusal}, {});
    }
    for (Stream* stream : users_of(trunk)) stream->on_opened(trunk);
}

void Network::on_room(Trunk& trunk) {
    const auto found = users_.find(&trunk);
    if (found == users_.end()) return;
    std::vector<Stream*>& users = found->second;
    // The stream that has had its turn goes to the back.
    const auto waiting = std::ranges::find_if(users, &Stream::has_work);
    if (waiting == users.end()) return;
    std::rotate(users.begin(), waiting, users.end());
    for (Stream* stream : users) stream->flush();
    std::rotate(users.begin(), users.begin() + 1, users.end());
}

void Network::on_closed(Trunk& trunk) {
    for (Stream* stream : users_of(trunk)) stream->on_closed(trunk);
}

std::vector<Stream*> Network::users_of(const Trunk& trunk) const {
    const auto found = users_.find(&trunk);
    return found == users_.end() ? std::vector<Stream*>() : found->second;
}

bool Network::on_tick(Duration elapsed) {
    for (Stream* stream : std::exchange(to_tick_, {})) {
        stream->listed_for_ticks_ = false;
        if (stream->tick(elapsed)) list_for_ticks(*stream);
    }
    return !to_tick_.empty();
}

}  // namespace yuba::net

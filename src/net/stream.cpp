#include "net/stream.h"

#include <algorithm>
#include <cstring>

#include "base/copy.h"
#include "base/error.h"
#include "net/network.h"

namespace yuba::net {
namespace {

// Bulk data waits outside the log while this much is unsent, so that a small message can pass it.
constexpr size_t max_unsent = 512 * 1024;
constexpr size_t max_unreported = 1024 * 1024;
constexpr size_t max_copied = 4 * max_unreported;
// Below this, copying is cheaper than waiting for an acknowledgement.
constexpr size_t min_lent = 16 * 1024;
// From this on, a frame travels while its copy is made.
constexpr size_t min_sent_ahead = 8 * 1024;
constexpr size_t longest_question = 128 * 1024;
constexpr unsigned settlements_per_heartbeat = 20;

}  // namespace

Stream::Stream(Network& network, link::Remote& remote)
    : Outlet(longest_copied_message),
      network_(network),
      remote_(remote),
      callsign_(network.atlas_.callsign_of(remote.address)),
      log_(network.blocks_),
      reader_(remote, network.sink_),
      paths_(network.junction_, network.atlas_, remote.address, network.patience_, *this) {
    network_.add(*this);
    paths_.start();
}

Stream::~Stream() { network_.remove(*this); }

size_t Stream::write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold hold) {
    if (unsent() >= max_unsent) [[unlikely]]
        return no_room;
    if (log_.copied() >= max_copied) [[unlikely]] {
        // The peer may have acknowledged it all on a path that it has not yet found broken.
        request_acknowledgement();
        return no_room;
    }
    const FrameHead head{std::min(payload.size, max_frame_payload), header};
    if ((header.flags & link::frugal) != 0) end_of_frugal_frames_ = log_.end() + sizeof head + head.size;
    const bool is_plain = payload.scattered == nullptr;
    const bool lends = is_plain && hold == link::Hold::lend && head.size >= min_lent;
    // Whoever lends will ask for an acknowledgement, and that request should leave with the frame.
    const bool goes_ahead = is_plain && hold == link::Hold::copy && head.size >= min_sent_ahead &&
                            unsent() <= sizeof head && !network_.would_gather(*this);
    if (lends || goes_ahead) {
        std::memcpy(log_.append(sizeof head, {payload.base, head.size}, !lends), &head, sizeof head);
        if (!lends) {
            flush();
            log_.keep_loan();
        }
    } else {
        std::byte* place = log_.append(sizeof head + head.size);
        std::memcpy(place, &head, sizeof head);
        if (is_plain) {
            copy_bytes(place + sizeof head, payload.base, head.size);
        } else {
            payload.scattered->pack({place + sizeof head, head.size});
        }
    }
    end_of_frames_ = log_.end();
    network_.list_for_flush(*this);
    return head.size;
}

void Stream::remark(Remark remark) {
    const FrameHead head{.header = {.key = static_cast<uint64_t>(remark), .kind = link::FrameKind::link}};
    std::memcpy(log_.append(sizeof head), &head, sizeof head);
    urges_.push_back(log_.end());
    network_.list_for_flush(*this);
}

uint64_t Stream::request_acknowledgement() {
    if (acknowledged_ == log_.end() || (!urges_.empty() && urges_.back() == log_.end())) return log_.end();
    if (unsent() == 0) {
        remark(Remark::nudge);
    } else {
        urges_.push_back(log_.end());
    }
    return log_.end();
}

void Stream::say_goodbye() {
    if (!std::exchange(said_goodbye_, true)) remark(Remark::goodbye);
}

void Stream::flush() {
    while (has_work()) {
        Range range = paths_.next_repeat();
        const size_t backlog = range.size() + unsent();
        if (range.size() == 0) range = {sent_, std::min(log_.end(), acknowledged_ + max_ahead)};
        if (range.size() == 0) return;
        Choice choice = paths_.choose(range.size(), backlog, range.begin < end_of_frugal_frames_);
        if (choice.path == nullptr || choice.path->tier != Path::Tier::last_resort) network_.list_for_ticks(*this);
        if (choice.path == nullptr) return;

        std::array<iovec, Trunk::max_pieces> room;  // NOLINT(*-member-init): filled as far as used
        std::span<iovec> payload = room;
        PacketHeader& header = choice.header;
        header.offset = range.begin;
        header.size = static_cast<uint32_t>(log_.gather(range.begin, header.size, payload));
        header.acknowledged = reported_ = reassembly_.received();
        range.end = range.begin + header.size;
        const auto urge = std::ranges::upper_bound(urges_, range.begin);
        if (urge != urges_.end() && *urge <= range.end) header.flags |= urgent;
        paths_.send(choice, payload);
        sent_ = std::max(sent_, range.end);
    }
}

void Stream::report() {
    Path* path = paths_.any_open();
    if (path != nullptr && reported_ != reassembly_.received()) answer(path->trunk, path->way.route, {});
}

void Stream::settle() {
    report();
    if (++silent_settlements_ < settlements_per_heartbeat) return;
    silent_settlements_ = 0;
    if (acknowledged_ == log_.end() && !paths_.has_direct_connection()) remark(Remark::nudge);
}

void Stream::on_piece(Trunk& trunk, const Piece& piece) {
    const PacketHeader& header = piece.packet.header;
    if (header.kind == PacketKind::refusal) return network_.sink_.on_departed(remote_);
    if (header.kind == PacketKind::bounce) {
        paths_.on_bounce(header);
        network_.list_for_ticks(*this);
    } else {
        has_answered_ = true;
        silent_settlements_ = 0;
        take_acknowledgement(header.acknowledged);
    }
    if (header.kind == PacketKind::answer && header.has(echo)) paths_.on_echo(header);
    if (header.kind == PacketKind::data) reassembly_.take(header.offset + piece.start, piece.bytes);
    if (!piece.is_last()) return;

    if (header.takes_credit()) answer_if_due(trunk, piece.packet);
    if (is_over()) network_.sink_.on_departed(remote_);
    if (has_work()) network_.list_for_flush(*this);
}

std::span<std::byte> Stream::landing(const Packet& packet, size_t position) const {
    return packet.header.offset + position == reassembly_.received() ? reader_.landing() : std::span<std::byte>();
}

void Stream::take_acknowledgement(uint64_t offset) {
    if (offset <= acknowledged_) return;
    if (offset > sent_) throw ProtocolError("it acknowledged bytes that were never sent");
    acknowledged_ = offset;
    log_.release_before(offset);
    paths_.on_acknowledged(offset);
    while (!urges_.empty() && urges_.front() <= offset) urges_.pop_front();
}

void Stream::answer_if_due(Trunk& trunk, const Packet& packet) {
    const PacketHeader& header = packet.header;
    const uint64_t received = reassembly_.received();
    const uint64_t end = header.offset + header.size;
    if (header.has(urgent)) urged_ = std::max(urged_, end);
    // A repeat of what we have had shows that our acknowledgement was lost.
    const bool is_due = header.has(echo) || (header.has(urgent) && end <= received) ||
                        (reported_ < std::min(urged_, received)) || received - reported_ >= max_unreported;
    if (!is_due) return;
    // A frame that leaves in this poll can carry the acknowledgement and so save a write. A short message is often a
    // question, whose reply is worth a further wait.
    if (!header.has(echo) && header.steps == 0 && reported_ != received && !is_over()) {
        const Path* path = paths_.any_open();
        if (path != nullptr && &path->trunk == &trunk)
            return network_.list_for_answer(*this, header.size <= longest_question);
    }
    answer(trunk, header.steps == 0 ? Route() : packet.route.back_from(header.step),
           {.mark = header.mark, .path = header.path, .flags = static_cast<uint8_t>(header.flags & (echo | crowded))});
}

void Stream::answer(Trunk& trunk, const Route& route, PacketHeader header) {
    header.kind = PacketKind::answer;
    header.acknowledged = reassembly_.received();
    if (trunk.try_send(header, route)) reported_ = header.acknowledged;
}

void Stream::on_opened(const Trunk& trunk) {
    has_answered_ |= !trunk.leads_to_relay;
    paths_.on_opened(trunk);
    network_.list_for_ticks(*this);
    flush();
}

void Stream::on_closed(const Trunk& trunk) {
    if (is_over()) return;
    if (trunk.failure().trouble == link::Trouble::garbled && !trunk.leads_to_relay) {
        return network_.sink_.on_failed(remote_, trunk.failure().text);
    }
    paths_.on_closed(trunk);
    network_.list_for_ticks(*this);
    flush();
}

bool Stream::tick(Duration elapsed) {
    const bool needs_more = paths_.tick(elapsed);
    if (paths_.is_hopeless(has_answered_)) {
        said_goodbye_ ? network_.sink_.on_departed(remote_)
                      : network_.sink_.on_failed(remote_, paths_.describe_failures());
        return false;
    }
    if (has_work()) network_.list_for_flush(*this);
    return needs_more;
}

Trunk& Stream::enlist(const Way& way) {
    const Callsign far_end = way.is_relayed() ? way.route.after(0).bits() : callsign_;
    Trunk& trunk = network_.junction_.trunk({far_end, way.call.port}, way.is_relayed());
    if (std::ranges::count(trunks_, &trunk) == 0) {
        trunks_.push_back(&trunk);
        network_.users_[&trunk].push_back(this);
    }
    return trunk;
}

void Stream::on_failed(const Path& path) {
    // A peer that has heard our goodbye is free to end.
    if (said_goodbye_ && path.is_refused_by_peer()) return network_.sink_.on_departed(remote_);
    network_.owner_.on_path_failed(path);
}

void Stream::on_mended(const Path& path) { network_.owner_.on_path_mended(path); }

}  // namespace yuba::net

#include "net/trunk.h"

#include "base/error.h"
#include "net/junction.h"

namespace yuba::net {
namespace {

constexpr size_t max_pending = 512 * 1024;
constexpr size_t credit_kept_from_bulk = 8 * 1024;
// Below this, a read that also takes the following packets is worth a second copy.
constexpr size_t min_landing = 16 * 1024;
// After a large payload comes most likely another, of which the scratch should take little but the headers.
constexpr size_t scratch_after_landing = 256;
constexpr int max_reads_per_poll = 16;
constexpr unsigned ticks_to_idle = 10;

}  // namespace

bool Trunk::can_take(const PacketHeader& header, const Route& route) const {
    const bool is_bulk = header.kind == PacketKind::data && !header.has(express);
    if (!is_open() || pending_.size() > (is_bulk ? 0 : max_pending)) return false;
    if (!leads_to_relay || !header.takes_credit()) return true;
    const size_t needed = credit_for(header.size, route.steps.size()) + (is_bulk ? credit_kept_from_bulk : 0);
    return credit_[route.steps[header.step].network] >= needed;
}

void Trunk::send(PacketHeader header, const Route& route, std::span<const iovec> payload) {
    if (leads_to_relay && header.takes_credit()) {
        size_t& credit = credit_[route.steps[header.step].network];
        credit -= credit_for(header.size, route.steps.size());
        header.flags =
            credit < max_packet_credit + credit_kept_from_bulk ? header.flags | starved : header.flags & ~starved;
    }
    if (key.port < link::first_shared_network && header.takes_credit() && !header.has(express))
        mind_crowding(header, route);
    std::array<std::byte, head_size(max_steps)> head;  // NOLINT(*-member-init): filled as far as used
    std::array<iovec, 1 + max_pieces> pieces;          // NOLINT(*-member-init)
    pieces[0] = {head.data(), write_head(header, route, head)};
    std::ranges::copy(payload, &pieces[1]);
    write(std::span(pieces).first(1 + payload.size()));
    jack.traffic.bytes += pieces[0].iov_len + header.size;
    if (header.step != 0) jack.traffic.relayed_bytes += pieces[0].iov_len + header.size;
    if (key.port != link::any_port && std::exchange(ticks_until_idle_, ticks_to_idle) == 0) junction_.watch(*this);
}

void Trunk::mind_crowding(PacketHeader& header, const Route& route) {
    const auto hosts = route.steps.empty() ? Crowding::between(junction_.atlas_.own_name().node,
                                                               std::bit_cast<link::Name>(key.far_end).node)
                                           : Crowding::between(route.source.node, route.destination.node);
    const Time now = junction_.now();
    if (header.has(roundabout) && jack.crowding.is_used_by_others(hosts, now)) header.flags |= crowded;
    // A slow switch is worth having for one transfer, but would be the last to finish if all took their share of it.
    if (header.size != 0 && (!header.has(roundabout) || route.steps.empty())) jack.crowding.note_use(hosts, now);
}

bool Trunk::try_send(const PacketHeader& header, const Route& route) {
    if (!can_take(header, route)) return false;
    send(header, route);
    return true;
}

// Keeping a copy of what the connection does not take frees the sender's memory from this trunk's fate.
void Trunk::write(std::span<const iovec> pieces) {
    const bool was_clear = pending_.empty();
    size_t taken = was_clear ? pipe_->write(pieces) : 0;
    for (const iovec& piece : pieces) {
        const size_t skipped = std::min(taken, piece.iov_len);
        taken -= skipped;
        const auto* first = static_cast<const std::byte*>(piece.iov_base);
        if (skipped != piece.iov_len) pending_.insert(pending_.end(), first + skipped, first + piece.iov_len);
    }
    if (was_clear && !pending_.empty()) pipe_->await_room(true);
}

void Trunk::drain() {
    if (pending_.empty()) return;
    const iovec rest{&pending_[drained_], pending_.size() - drained_};
    drained_ += pipe_->write({&rest, 1});
    if (drained_ < pending_.size()) return;
    pending_.clear();
    drained_ = 0;
    junction_.owner_.on_room(*this);
    if (pending_.empty()) pipe_->await_room(false);
}

bool Trunk::read() {
    size_t total = 0;
    Failure failure;
    try {
        bool may_have_more = true;
        for (int reads = 0; may_have_more && reads < max_reads_per_poll; ++reads)
            total += read_once(may_have_more, failure);
    } catch (const ProtocolError& error) {
        failure = {link::Trouble::garbled, error.what()};
    }
    if (failure) [[unlikely]] {
        disconnect(std::move(failure));
        return true;
    }
    if (std::exchange(got_credit_, false)) junction_.owner_.on_room(*this);
    return total != 0;
}

size_t Trunk::read_once(bool& may_have_more, Failure& failure) {
    std::span<std::byte> landing;
    if (reader_.remaining() >= min_landing) {
        landing = junction_.owner_.landing(*this, reader_.packet(), reader_.position());
        landing = landing.first(landing.size() < min_landing ? 0 : std::min(landing.size(), reader_.remaining()));
    }
    const std::span<std::byte> scratch =
        junction_.scratch().first(landing.empty() ? Junction::scratch_size : scratch_after_landing);
    const std::array<iovec, 2> pieces{{{landing.data(), landing.size()}, {scratch.data(), scratch.size()}}};
    const size_t size = pipe_->read(std::span(pieces).subspan(landing.empty() ? 1 : 0), failure);
    may_have_more = size == landing.size() + scratch.size();

    const size_t landed = std::min(size, landing.size());
    for (const auto bytes : {landing.first(landed), scratch.first(size - landed)}) {
        reader_.consume(bytes, [this](const Piece& piece) { on_piece(piece); });
    }
    return size;
}

void Trunk::on_piece(const Piece& piece) {
    const PacketHeader& header = piece.packet.header;
    if (header.kind != PacketKind::credit) return junction_.owner_.on_piece(*this, piece);
    credit_[header.subject] += header.mark;
    got_credit_ = true;
    if (std::exchange(ticks_until_idle_, ticks_to_idle) == 0) junction_.watch(*this);
}

void Trunk::connect(std::unique_ptr<Pipe> pipe) {
    pipe_ = std::move(pipe);
    pipe_->attach(*this);
    reader_ = {};
    credit_.fill(least_credit);
    failure_ = {};
    junction_.owner_.on_opened(*this);
}

void Trunk::disconnect(Failure failure) {
    pipe_.reset();
    pending_ = {};
    drained_ = 0;
    failure_ = std::move(failure);
    junction_.owner_.on_closed(*this);
}

bool Trunk::examine(Time now) {
    Failure failure;
    const bool is_busy = is_open() && pipe_->examine(now, failure);
    if (failure) disconnect(std::move(failure));
    if (is_open() && ticks_until_idle_ == 2) return_surplus();
    if (!is_busy || ticks_until_idle_ > 1) --ticks_until_idle_;
    return ticks_until_idle_ != 0;
}

void Trunk::return_surplus() {
    for (uint8_t network = 0; network < topology::max_networks; ++network) {
        if (credit_[network] <= least_credit) continue;
        const auto surplus = static_cast<uint32_t>(credit_[network] - least_credit);
        if (try_send({.mark = surplus, .kind = PacketKind::surplus, .subject = network}, {}))
            credit_[network] -= surplus;
    }
}

}  // namespace yuba::net

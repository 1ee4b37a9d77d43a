#include "net/stream.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "base/counters.h"
#include "base/error.h"
#include "net/network.h"

namespace yuba::net {
namespace {

// Bulk data waits outside the log while this much is unwritten, so that a small message can pass it.
constexpr size_t max_unwritten = 512 * 1024;
constexpr size_t max_copied = 4 * FrameReader::max_unacknowledged_bytes;
// Below this, copying is cheaper than waiting for an acknowledgement.
constexpr size_t min_lent = 16 * 1024;
// Below this, a read that also takes the following frames is worth a second copy.
constexpr size_t min_landing = 16 * 1024;
constexpr size_t min_written_ahead = 8 * 1024;
constexpr int max_reads_per_poll = 16;

ssize_t write_pieces(const Descriptor& socket, std::span<iovec> pieces) {
    if (pieces.size() == 1) return send(socket.get(), pieces[0].iov_base, pieces[0].iov_len, MSG_NOSIGNAL);
    msghdr message{};
    message.msg_iov = pieces.data();
    message.msg_iovlen = pieces.size();
    return sendmsg(socket.get(), &message, MSG_NOSIGNAL);
}

}  // namespace

Stream::Stream(Network& network, link::Remote& remote)
    : Outlet(BlockPool::max_copied_payload),
      network_(network),
      remote_(remote),
      log_(network.blocks_),
      reader_(remote, network.sink_) {
    network_.add(*this);
}

Stream::~Stream() {
    disconnect();
    network_.remove(*this);
}

size_t Stream::write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold hold) {
    if (log_.unwritten() >= max_unwritten || log_.copied() >= max_copied) [[unlikely]]
        return no_room;
    if (payload.scattered != nullptr || payload.size < min_lent) hold = link::Hold::copy;
    const size_t size = std::min<size_t>(payload.size, hold == link::Hold::lend ? max_payload : whole_limit());
    const bool ends_loan = hold == link::Hold::lend && size == payload.size;
    append({.sequence = ++sequence_,
            .size = static_cast<uint32_t>(size),
            .wants_acknowledgement = ends_loan,
            .frame = header},
           payload, hold);
    return size;
}

void Stream::append(WireHeader header, const link::Buffer& payload, link::Hold hold) {
    header.acknowledged = reader_.acknowledge();
    if (header.wants_acknowledgement != 0) urged_through_ = sequence_;
    const bool lent = hold == link::Hold::lend;
    const bool is_first_in_line = log_.unwritten() == 0;
    std::byte* place =
        lent ? log_.append(sequence_, 0, {payload.base, header.size}) : log_.append(sequence_, header.size);
    std::memcpy(place, &header, sizeof header);
    if (payload.scattered != nullptr) {
        payload.scattered->pack({place + sizeof header, header.size});
    } else if (!lent) {
        if (header.size >= min_written_ahead && is_first_in_line && !network_.would_gather(*this)) {
            write_ahead(header, payload.base);
        }
        std::copy_n(payload.base, header.size, place + sizeof header);
    }
    network_.list_for_flush(*this);
}

// Lets the frame travel while its copy is made. The next flush meets any error again.
void Stream::write_ahead(const WireHeader& header, std::byte* payload) {
    if (!is_connected()) return;
    std::array<iovec, 2> pieces{{{const_cast<WireHeader*>(&header), sizeof header}, {payload, header.size}}};
    log_.mark_written(std::max<ssize_t>(write_pieces(socket_, pieces), 0));
}

uint32_t Stream::request_acknowledgement() {
    if (urged_through_ != sequence_) append({.purpose = Purpose::acknowledgement, .wants_acknowledgement = 1});
    return sequence_;
}

// A repeat may still be reading a frame's lent bytes when its first copy is acknowledged.
bool Stream::is_acknowledged(uint32_t mark) const {
    return !is_after(mark, reader_.acknowledged()) && !log_.has_loan_through(mark);
}

void Stream::settle() {
    if (reader_.owes_acknowledgement()) append({.purpose = Purpose::acknowledgement});
}

void Stream::say_goodbye() {
    if (!std::exchange(said_goodbye_, true)) append({.purpose = Purpose::goodbye});
}

void Stream::turn_away(const Descriptor& socket) {
    const WireHeader refusal{.purpose = Purpose::refusal};
    send(socket.get(), &refusal, sizeof refusal, MSG_NOSIGNAL);
}

void Stream::adopt(link::Connection connection) {
    const bool we_are_lower = network_.own_address_.token < remote_.address.token;
    const std::pair rank(connection.generation, connection.dialled == we_are_lower);
    if (is_connected() && rank < rank_) return;
    disconnect();
    rank_ = rank;
    socket_ = std::move(connection.socket);
    network_.watch(*this);
    count(Counter::tcp_connections);

    reader_.restart();
    log_.rewind();
    // Acknowledgements and goodbyes are not kept for repeating.
    if (said_goodbye_) {
        append({.purpose = Purpose::goodbye});
    } else if (rank.first > 1 || reader_.must_acknowledge()) {
        append({.purpose = Purpose::acknowledgement});
    }
    network_.list_for_flush(*this);
}

void Stream::flush() {
    while (is_connected() && log_.unwritten() != 0) {
        std::array<iovec, 32> pieces;  // NOLINT(*-member-init): filled below
        const ssize_t written = write_pieces(socket_, std::span(pieces).first(log_.gather_unwritten(pieces)));
        if (written < 0 && errno == EAGAIN) break;
        if (written < 0) {
            const std::string reason = describe_errno(errno);
            // A goodbye may have come before the hang-up.
            read();
            if (is_connected()) break_off(reason);
            return;
        }
        log_.mark_written(written);
    }
    log_.release_through(reader_.acknowledged());
    if (is_connected() && blocked_ != (log_.unwritten() != 0)) {
        blocked_ = !blocked_;
        network_.watch_for_room(*this, blocked_);
    }
}

bool Stream::read() {
    bool progressed = false;
    bool may_have_more = true;
    try {
        for (int reads = 0; may_have_more && is_connected() && reads < max_reads_per_poll; ++reads) {
            progressed |= read_once(may_have_more);
        }
        if (progressed) take_note_of_read();
    } catch (const ProtocolError& error) {
        disconnect();
        network_.sink_.on_failed(remote_, error.what());
    }
    return progressed;
}

bool Stream::read_once(bool& may_have_more) {
    std::span<std::byte> landing = reader_.landing();
    if (landing.size() < min_landing) landing = {};
    // After a large payload comes most likely another, of which the scratch should take little but the header.
    const std::span<std::byte> scratch = network_.scratch().first(landing.empty() ? Network::scratch_size : 256);

    ssize_t result = 0;
    if (landing.empty()) {
        result = recv(socket_.get(), scratch.data(), scratch.size(), 0);
    } else {
        const std::array<iovec, 2> pieces{{{landing.data(), landing.size()}, {scratch.data(), scratch.size()}}};
        result = readv(socket_.get(), pieces.data(), pieces.size());
    }
    may_have_more = result == static_cast<ssize_t>(landing.size() + scratch.size());
    if (result < 0 && errno == EAGAIN) return false;
    if (result <= 0) {
        if (!reader_.heard_goodbye()) break_off(result == 0 ? "it hung up" : describe_errno(errno));
        return true;
    }
    const size_t landed = std::min<size_t>(result, landing.size());
    reader_.consume(landing.first(landed));
    reader_.consume(scratch.first(result - landed));
    return true;
}

void Stream::take_note_of_read() {
    if (is_after(reader_.acknowledged(), sequence_)) throw ProtocolError("it acknowledged a frame that was never sent");
    log_.release_through(reader_.acknowledged());
    if (reader_.heard_goodbye()) {
        disconnect();
        network_.sink_.on_departed(remote_);
    } else if (reader_.must_acknowledge()) {
        append({.purpose = Purpose::acknowledgement});
    }
}

void Stream::disconnect() {
    if (!is_connected()) return;
    network_.unwatch(*this);
    socket_ = {};
    blocked_ = false;
}

void Stream::break_off(const std::string& reason) {
    disconnect();
    if (said_goodbye_) {
        network_.sink_.on_departed(remote_);
    } else {
        network_.sink_.on_disconnected(remote_, reason);
    }
}

}  // namespace yuba::net

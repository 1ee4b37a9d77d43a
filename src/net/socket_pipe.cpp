#include "net/socket_pipe.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <cstring>

#include "host/interfaces.h"
#include "link/sockets.h"

namespace yuba::net {
namespace {

using namespace std::chrono_literals;

// The kernel takes one block quicker than a list of them.
constexpr size_t max_joined = 2048;

ssize_t write_pieces(const Descriptor& socket, std::span<const iovec> pieces) {
    if (pieces.size() == 2 && pieces[0].iov_len + pieces[1].iov_len <= max_joined) {
        std::array<std::byte, max_joined> joined;  // NOLINT(*-member-init): filled as far as used
        std::memcpy(joined.data(), pieces[0].iov_base, pieces[0].iov_len);
        std::memcpy(joined.data() + pieces[0].iov_len, pieces[1].iov_base, pieces[1].iov_len);
        return send(socket.get(), joined.data(), pieces[0].iov_len + pieces[1].iov_len, MSG_NOSIGNAL);
    }
    msghdr message{};
    message.msg_iov = const_cast<iovec*>(pieces.data());
    message.msg_iovlen = pieces.size();
    return sendmsg(socket.get(), &message, MSG_NOSIGNAL);
}

// A far host whose process does not read still answers, be it only to say that it has no room.
bool awaits_answer(const tcp_info& state) {
    const bool was_asked = state.tcpi_last_data_sent <= state.tcpi_last_ack_recv && state.tcpi_last_data_sent >= 50;
    return (state.tcpi_unacked != 0 && was_asked) || state.tcpi_probes >= 2;
}

}  // namespace

SocketPipe::~SocketPipe() {
    if (trunk_ != nullptr) wiring_.forget(socket_, trunk_);
}

void SocketPipe::mind_wire(double speed) {
    host::SocketAddress own{.length = sizeof own.storage};
    checked(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&own.storage), &own.length), "name a socket");
    interface_ = host::interface_with(host::IpAddress::from(own.get()).value());
    // Nothing can overtake what the kernel has taken, so it gets only a millisecond's worth ahead, or one packet.
    const int unsent = static_cast<int>(speed == 0 ? 1e6 : std::clamp(speed / 1000, 64e3, 4e6));
    checked(setsockopt(socket_.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof unsent), "set a socket option");
}

void SocketPipe::attach(Trunk& trunk) {
    trunk_ = &trunk;
    wiring_.watch(EPOLL_CTL_ADD, socket_, EPOLLIN, trunk_);
}

void SocketPipe::await_room(bool wanted) {
    if (std::exchange(awaits_room_, wanted) == wanted) return;
    wiring_.watch(EPOLL_CTL_MOD, socket_, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN, trunk_);
}

size_t SocketPipe::write(std::span<const iovec> pieces) {
    wiring_.note_traffic();
    const ssize_t written = write_pieces(socket_, pieces);
    if (written >= 0) return written;
    if (errno != EAGAIN && write_error_ == 0) {
        write_error_ = errno;
        shutdown(socket_.get(), SHUT_RDWR);
    }
    return 0;
}

size_t SocketPipe::read(std::span<const iovec> pieces, Failure& failure) {
    const ssize_t size = pieces.size() == 1 ? recv(socket_.get(), pieces[0].iov_base, pieces[0].iov_len, 0)
                                            : readv(socket_.get(), pieces.data(), static_cast<int>(pieces.size()));
    if (size > 0) return size;
    if (size < 0 && errno == EAGAIN) return 0;
    const int error = size < 0 ? errno : write_error_;
    failure = {link::Trouble::broken, error == 0 ? "it hung up" : describe_errno(error)};
    return 0;
}

bool SocketPipe::examine(Time now, Failure& failure) {
    int unacknowledged = 0;
    ioctl(socket_.get(), SIOCOUTQ, &unacknowledged);
    if (unacknowledged == 0) {
        busy_since_.reset();
        return false;
    }
    tcp_info state{};
    socklen_t length = sizeof state;
    getsockopt(socket_.get(), IPPROTO_TCP, TCP_INFO, &state, &length);
    const std::chrono::milliseconds unanswered(state.tcpi_last_ack_recv);
    if (!busy_since_) busy_since_ = now;

    if (unanswered >= Wiring::tick && !host::has_carrier(interface_, socket_)) {
        failure = {link::Trouble::no_carrier, "it has no carrier"};
    } else if (std::min<Duration>(now - *busy_since_, unanswered) >= link::patience_with_wire && awaits_answer(state)) {
        failure = {link::Trouble::silence, "it went silent"};
    }
    // Otherwise the kernel would go on trying, and deliver stale packets once the wire is mended.
    constexpr linger at_once{.l_onoff = 1, .l_linger = 0};
    if (failure) setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    return true;
}

}  // namespace yuba::net

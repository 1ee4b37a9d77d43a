#include "link/sockets.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "host/interfaces.h"

namespace yuba::link {
namespace {

Descriptor open_socket(int family) {
    return Descriptor::from([&] { return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
}

void set_option(const Descriptor& socket, int level, int name, int value) {
    checked(setsockopt(socket.get(), level, name, &value, sizeof value), "set a socket option");
}

// BBR paces its packets for long paths, which halves bulk speed between close hosts. Any other choice stands.
void avoid_pacing(const Descriptor& socket) {
    std::array<char, 16> current{};
    socklen_t length = current.size() - 1;
    getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, current.data(), &length);
    if (!std::string_view(current.data()).starts_with("bbr")) return;
    for (const std::string_view name : {"cubic", "reno"}) {
        if (setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size()) == 0) return;
    }
}

// Accepted sockets inherit all this from their listener.
void tune_tcp(const Descriptor& socket, const Settings& settings) {
    const int milliseconds = static_cast<int>(patience(settings).count());
    const int probe_seconds = std::max(1, milliseconds / 3000);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
    // Neither a listener nor a connection that has just ended keeps the next job from its port.
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    avoid_pacing(socket);
}

// Empty if the port is taken.
Descriptor try_listening(uint16_t port, const Settings& settings) {
    Descriptor socket = open_socket(AF_INET6);
    const bool dual_stack = socket || errno != EAFNOSUPPORT;
    if (!dual_stack) socket = open_socket(AF_INET);
    if (!socket) throw Error("cannot open a socket: {}", SocketError(errno).what());
    if (dual_stack) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    tune_tcp(socket, settings);

    constexpr std::array<unsigned char, host::IpAddress::v6_size> zeros{};
    const host::IpAddress any({zeros.data(), dual_stack ? host::IpAddress::v6_size : host::IpAddress::v4_size});
    const host::SocketAddress address = any.with_port(port);
    if (bind(socket.get(), address.get(), address.length) == 0 && listen(socket.get(), SOMAXCONN) == 0) return socket;
    if (errno == EADDRINUSE) return {};
    throw Error("cannot listen on TCP port {} (see the setting port_range): {}", port, describe_errno(errno));
}

uint16_t port_of(const Descriptor& socket) {
    sockaddr_in6 address{};  // an IPv4 address has its port in the same place
    socklen_t length = sizeof address;
    checked(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length), "learn the listener's port");
    return ntohs(address.sin6_port);
}

// Otherwise, once its cable is down, the call could follow a default route and pass for that cable.
void confine_to_interface(const Descriptor& socket, const host::IpAddress& own_ip) {
    const std::string name = host::interface_with(own_ip);
    if (name.empty() || !host::has_carrier(name, socket)) throw SocketError(ENETDOWN);
    // Before Linux 5.7 this takes root; then the routing table has the last word.
    setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, name.data(), name.size());
}

}  // namespace

SocketError::SocketError(int code)
    : Error("{}{}", describe_errno(code), code == EMFILE ? " (raise the descriptor limit with ulimit -n)" : ""),
      code_(code) {}

bool SocketError::is_shortage() const {
    return code_ == EMFILE || code_ == ENFILE || code_ == ENOBUFS || code_ == ENOMEM || code_ == EAGAIN ||
           code_ == ETOOMANYREFS;
}

TcpListener listen_on_tcp(const Settings& settings) {
    const auto [first, last] = settings.port_range;
    for (unsigned port = first; port <= last; ++port) {
        if (Descriptor socket = try_listening(port, settings)) {
            const uint16_t taken = port_of(socket);
            return {std::move(socket), taken};
        }
    }
    if (first == 0) throw Error("no TCP port is free; name a range with the setting port_range");
    throw Error(
        "every TCP port from {} to {} is taken; widen the setting port_range (YUBA_PORT_RANGE) to one port for "
        "each rank on a host, and one for its relay",
        first, last);
}

std::vector<uint16_t> relay_ports(const Token& token, const Settings& settings) {
    constexpr unsigned most = 8;
    // Linux takes ports for outgoing connections from 32768 up.
    constexpr PortRange unused_range{20000, 32767};
    const auto [first, last] = settings.port_range.first != 0 ? settings.port_range : unused_range;
    const unsigned count = last - first + 1;
    std::vector<uint16_t> ports(std::min(most, count));
    unsigned offset = token[0] << 8U | token[1];
    for (uint16_t& port : ports) port = first + offset++ % count;
    return ports;
}

TcpListener listen_as_relay(const Token& token, const Settings& settings) {
    const std::vector<uint16_t> ports = relay_ports(token, settings);
    for (const uint16_t port : ports) {
        if (Descriptor socket = try_listening(port, settings)) return {std::move(socket), port};
    }
    throw Error("the TCP ports {} are all taken; see the setting port_range", fmt::join(ports, ", "));
}

host::SocketAddress local_socket_address(EndpointId id) {
    return host::SocketAddress::abstract(fmt::format("yuba-{:016x}", id));
}

Descriptor listen_locally(EndpointId id) {
    Descriptor socket = open_socket(AF_UNIX);
    const host::SocketAddress address = local_socket_address(id);
    if (!socket || bind(socket.get(), address.get(), address.length) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
        throw Error("cannot listen for ranks on this host: {}", SocketError(errno).what());
    }
    return socket;
}

Descriptor start_connecting(const host::SocketAddress& address, const Settings& settings,
                            const std::optional<Wire>& wire) {
    Descriptor socket = open_socket(address.family());
    if (!socket) throw SocketError(errno);
    if (address.family() != AF_UNIX) tune_tcp(socket, settings);
    if (wire) set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, patience_with_wire.count());
    if (wire && wire->own_ip) confine_to_interface(socket, *wire->own_ip);
    if (connect(socket.get(), address.get(), address.length) != 0 && errno != EINPROGRESS) throw SocketError(errno);
    return socket;
}

void settle_in(const Descriptor& socket, const Settings& settings) {
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(patience(settings).count()));
}

}  // namespace yuba::link

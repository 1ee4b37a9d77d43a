#pragma once

#include <chrono>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/settings.h"
#include "host/ip_address.h"
#include "link/call.h"

// Nonblocking stream sockets: TCP between hosts, and abstract Unix ones, which leave no file, inside a host.
namespace yuba::link {

class SocketError : public Error {
public:
    explicit SocketError(int code);

    [[nodiscard]] int code() const { return code_; }
    // Whether this host has run out of something that may come back, such as descriptors.
    [[nodiscard]] bool is_shortage() const;

private:
    int code_;
};

struct TcpListener {
    Descriptor socket;
    uint16_t port;
};

// On every address of this host, at the first free port of the range.
TcpListener listen_on_tcp(const Settings& settings);
// Where a relay listens: at the first of these that is free. They follow from its token, so that callers know them.
std::vector<uint16_t> relay_ports(const Token& token, const Settings& settings);
TcpListener listen_as_relay(const Token& token, const Settings& settings);
Descriptor listen_locally(EndpointId id);
host::SocketAddress local_socket_address(EndpointId id);

// Throws a SocketError if it fails at once.
Descriptor start_connecting(const host::SocketAddress& address, const Settings& settings,
                            const std::optional<Wire>& wire);
// Once a call over a wire is through, its connection gets the usual patience.
void settle_in(const Descriptor& socket, const Settings& settings);

// A wire that is silent this long has failed. TCP has by then sent its packet twice.
inline constexpr std::chrono::milliseconds patience_with_wire{750};

// A connection that is silent this long breaks, and a call that is unanswered this long fails. One follows the other
// before a peer is lost. The kernel keeps both times, so a busy or stopped process is never taken for dead.
inline std::chrono::milliseconds patience(const Settings& settings) {
    return std::chrono::milliseconds(settings.peer_timeout) / 2;
}

}  // namespace yuba::link

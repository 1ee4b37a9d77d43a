#include "link/switchboard.h"

#include "host/identity.h"
#include "host/interfaces.h"
#include "link/sockets.h"

namespace yuba::link {

Switchboard::Switchboard(host::EventLoop& loop, const Settings& settings, host::Segment& segment, Reach reach,
                         std::function<void(Connection)> on_connection)
    : station_{loop, settings, {}, segment, std::move(on_connection)} {
    // The loop runs its tasks before it looks at any listener, so no peer sees the segment without a lifeline.
    loop.run_soon([&segment] { segment.hold_lifeline(); });

    std::vector<host::IpAddress> reachable_at;
    uint16_t port = 0;
    if (reach == Reach::any_host) {
        reachable_at = host::offered_addresses(host::list_interfaces(), settings.interfaces);
        TcpListener listener = listen_on_tcp(settings);
        port = listener.port;
        tcp_listener_.emplace(station_, std::move(listener.socket), false);
    }
    station_.address = Address::create(host::identity(), port, reachable_at);
    if (settings.shared_memory) {
        local_listener_.emplace(station_, listen_locally(address().id()), true);
    } else {
        station_.address.host = address().id();
    }
}

void Switchboard::dial(const Address& peer, uint64_t generation) {
    station_.loop.run_soon([this, peer, generation] { dialer_.dial(peer, generation); });
}

}  // namespace yuba::link

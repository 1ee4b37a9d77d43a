#include "link/switchboard.h"

#include <sodium.h>

#include "host/identity.h"
#include "host/interfaces.h"
#include "link/name.h"
#include "link/sockets.h"

namespace yuba::link {
namespace {

// An address has room for only so many, and the fabric already tells those of its cables.
void put_cables_last(std::vector<host::IpAddress>& addresses, const topology::Fabric& fabric, topology::NodeId node) {
    std::stable_partition(addresses.begin(), addresses.end(), [&](const host::IpAddress& address) {
        for (topology::Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            if (fabric.link(port).is_cable() && host::IpAddress::parse(fabric.interface(port).address) == address) {
                return false;
            }
        }
        return true;
    });
}

}  // namespace

Switchboard::Switchboard(host::EventLoop& loop, const Settings& settings, host::Segment& segment, Reach reach,
                         std::function<void(Connection)> on_connection, const job::Job* job)
    : station_{loop, settings, {}, &segment, std::move(on_connection)} {
    // The loop runs its tasks before it looks at any listener, so no peer sees the segment without a lifeline.
    loop.run_soon([&segment] { segment.hold_lifeline(); });

    const bool is_on_fabric = job != nullptr && job->fabric && job->here;
    std::vector<host::IpAddress> reachable_at;
    uint16_t port = 0;
    if (reach == Reach::any_host) {
        reachable_at = host::offered_addresses(host::list_interfaces(), settings.interfaces);
        if (is_on_fabric) put_cables_last(reachable_at, *job->fabric, *job->here);
        TcpListener listener = listen_on_tcp(settings);
        port = listener.port;
        tcp_listener_.emplace(station_, std::move(listener.socket), false);
    }
    station_.address = Address::create(host::identity(), port, reachable_at);
    if (is_on_fabric) {
        station_.address.token = Name{static_cast<uint16_t>(*job->here), port, randombytes_random()}.token(job->key);
    }
    if (settings.shared_memory) {
        local_listener_.emplace(station_, listen_locally(address().id()), true);
    } else {
        station_.address.host = address().id();
    }
}

Switchboard::Switchboard(host::EventLoop& loop, const Settings& settings, const Token& token,
                         std::function<void(Connection)> on_connection)
    : station_{loop, settings, {}, nullptr, std::move(on_connection)} {
    TcpListener listener = listen_as_relay(token, settings);
    station_.address = Address::create(0, listener.port, {});
    station_.address.token = token;
    tcp_listener_.emplace(station_, std::move(listener.socket), false);
}

void Switchboard::dial(Call call) {
    station_.loop.run_soon([this, call = std::move(call)] { dialer_.dial(call); });
}

}  // namespace yuba::link

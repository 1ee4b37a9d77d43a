#pragma once

#include <optional>

#include "link/dialer.h"
#include "link/listener.h"

namespace yuba::link {

enum class Reach { this_host, any_host };

// Gives a segment's creator an address, and makes and takes its calls on a background loop, whatever the application
// is doing. The loop must not run while a switchboard is built or destroyed.
class Switchboard {
public:
    Switchboard(host::EventLoop& loop, const Settings& settings, host::Segment& segment, Reach reach,
                std::function<void(Connection)> on_connection);

    [[nodiscard]] const Address& address() const { return station_.address; }
    // From any thread.
    void dial(const Address& peer, uint64_t generation = 1);

private:
    Station station_;
    Dialer dialer_{station_};
    std::optional<Listener> local_listener_;
    std::optional<Listener> tcp_listener_;
};

}  // namespace yuba::link

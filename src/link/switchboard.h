#pragma once

#include <optional>

#include "job/job.h"
#include "link/dialer.h"
#include "link/listener.h"

namespace yuba::link {

enum class Reach { this_host, any_host };

// Gives an endpoint or a relay its address, and makes and takes its calls on a background loop, whatever the
// application is doing. The loop must not run while a switchboard is built or destroyed.
class Switchboard {
public:
    // For a segment's creator. If `job` runs on a fabric, the token holds a Name.
    Switchboard(host::EventLoop& loop, const Settings& settings, host::Segment& segment, Reach reach,
                std::function<void(Connection)> on_connection, const job::Job* job = nullptr);
    // For a relay.
    Switchboard(host::EventLoop& loop, const Settings& settings, const Token& token,
                std::function<void(Connection)> on_connection);

    [[nodiscard]] const Address& address() const { return station_.address; }
    // From any thread.
    void dial(Call call);

private:
    Station station_;
    Dialer dialer_{station_};
    std::optional<Listener> local_listener_;
    std::optional<Listener> tcp_listener_;
};

}  // namespace yuba::link

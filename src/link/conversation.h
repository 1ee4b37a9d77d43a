#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "base/settings.h"
#include "host/event_loop.h"
#include "host/segment.h"
#include "link/call.h"
#include "link/handshake.h"

namespace yuba::link {

// This end of every call.
struct Station {
    host::EventLoop& loop;
    Settings settings;
    Address address;
    const host::Segment* segment;                   // a relay has none
    std::function<void(Connection)> on_connection;  // runs on the loop
};

// A handshake on a socket. Inside a host the ends also trade their segments, each only after the other's proof.
class Conversation {
public:
    // With a `call`, this end makes it, on a socket that may still be connecting.
    Conversation(Station& station, Descriptor socket, bool local, const Call* call = nullptr);

    // Has the loop run `on_ready` whenever there is cause to call `advance`.
    void watch(host::EventLoop::Task on_ready);
    // Throws a SocketError or a ProtocolError.
    void advance();
    // Tells a caller that it has the wrong process, so that it does not try again.
    void refuse();

    [[nodiscard]] const Handshake& handshake() const { return handshake_; }
    // Once the handshake is done.
    Connection take_connection();

private:
    void send(const Greeting& greeting);
    bool receive();

    Station& station_;
    Descriptor socket_;
    host::EventLoop::Watch watch_;
    Handshake handshake_;
    bool local_;
    PortId dialled_port_;
    bool dialled_;
    bool hello_due_;
    Greeting incoming_;
    size_t incoming_size_ = 0;
    Descriptor incoming_file_;
    std::unique_ptr<host::Segment> segment_;
};

}  // namespace yuba::link

#pragma once

#include <memory>

#include "host/segment.h"
#include "link/address.h"

namespace yuba::link {

// Takes one shared segment from another process of this host, with no thread and no name in a file system. The two
// have some other way to pass the ticket, and to say when the segment has been sent.
class SegmentSlot {
public:
    struct Ticket {
        EndpointId socket = 0;
        Token secret{};  // anybody can list the socket's name
    };

    SegmentSlot();

    [[nodiscard]] const Ticket& ticket() const { return ticket_; }

    // Neither waits. Both throw an Error if they fail.
    static void send(const Ticket& ticket, const host::Segment& segment);
    [[nodiscard]] std::unique_ptr<host::Segment> take(size_t body_size) const;

private:
    Ticket ticket_;
    Descriptor socket_;
};

}  // namespace yuba::link

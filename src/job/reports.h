#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "topology/shape.h"

// How ranks and relays tell the launcher things. Any thread may call these; none blocks or throws.
namespace yuba::job {

// One line for the user. The launcher prints only the first text that it hears on a topic, from whichever process, so
// a thing that can happen again needs a count in its topic. With no launcher to hear it, it is logged once a process.
void announce(std::string_view topic, std::string_view text) noexcept;

// The launcher says the same when it sees a relay end early, and the user gets one line.
void announce_lost_relay(topology::NodeId node) noexcept;

// What one process sent through one port of its host.
struct Traffic {
    uint64_t bytes = 0;
    uint64_t relayed_bytes = 0;  // of those, the ones that came from another host
    uint64_t retries = 0;        // packets sent again
    uint64_t failovers = 0;      // times that a path which began at this port failed

    Traffic& operator+=(const Traffic& more) {
        bytes += more.bytes;
        relayed_bytes += more.relayed_bytes;
        retries += more.retries;
        failovers += more.failovers;
        return *this;
    }
    bool operator==(const Traffic&) const = default;
};

struct Statistics {
    std::map<topology::PortNumber, Traffic> ports;  // of this host's node
    Traffic elsewhere;                 // on the management network, or on any network if the job has no fabric
    uint64_t peak_buffered_bytes = 0;  // of a relay
};

// Each endpoint and relay calls this once, as it closes. It adds the process's counters, which include the collective
// algorithms used, and does nothing unless the job wants statistics.
void submit(const Statistics& statistics) noexcept;

}  // namespace yuba::job

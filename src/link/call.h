#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "host/segment.h"
#include "link/address.h"

namespace yuba::link {

// Tells the connections between two ends apart: a port of the fabric, a network that both hosts are on, or neither.
using PortId = uint16_t;
inline constexpr PortId first_shared_network = 256;
inline constexpr PortId any_port = UINT16_MAX;

// One cable or one network to the called end.
struct Wire {
    host::IpAddress far_ip;
    std::optional<host::IpAddress> own_ip;  // the call may leave only by the interface that has it
    std::vector<uint16_t> tcp_ports;        // the called end listens at one of them
    PortId far_port;
};

struct Call {
    Address peer;
    uint64_t generation = 1;  // tells the connection from earlier ones at the same port
    PortId port = any_port;
    std::optional<Wire> wire{};  // without it, any of the peer's addresses will do
};

// Why a connection ended, or never began.
enum class Trouble : uint8_t {
    none,
    broken,      // it was reset or closed, and the next may well work
    garbled,     // the far end broke the protocol
    no_carrier,  // the interface is down
    silence,     // the far host does not answer
    refusal,     // the far host answers, but the called process is not there
    shortage,    // this host lacks something, such as descriptors
};

// What came of a call, made or taken. It has a socket, a segment or trouble.
struct Connection {
    Address peer;
    Descriptor socket{};                       // to another host
    std::unique_ptr<host::Segment> segment{};  // of a peer on this host
    Trouble trouble = Trouble::none;
    std::string failure{};
    uint64_t generation = 0;
    PortId port = any_port;
    bool dialled = false;  // by this end
};

}  // namespace yuba::link

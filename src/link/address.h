#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "host/ip_address.h"

namespace yuba::link {

// Raised whenever the address, the handshake, a frame or a shared segment changes.
inline constexpr uint8_t wire_version = 4;

using EndpointId = uint64_t;
using Token = std::array<unsigned char, 16>;

// All that is needed to reach an endpoint and be let in. The token is a secret of the job: never log it.
struct Address {
    uint8_t version = wire_version;
    uint8_t ip_kinds = 0;  // from the lowest bit, 1 for each IPv6 address in `ips` and 0 for each IPv4 one
    uint16_t port = 0;
    uint32_t process = 0;
    uint64_t host = 0;  // equal where two endpoints can share memory; 0 if only the port and token are known
    Token token{};
    std::array<unsigned char, 32> ips{};  // packed, best first; zeros fill the rest

    // An address for this process, with a fresh token and as many of `reachable_at` as fit.
    static Address create(uint64_t host, uint16_t port, std::span<const host::IpAddress> reachable_at);
    static bool is_valid(std::span<const std::byte> bytes) {
        return bytes.size() == sizeof(Address) && bytes[0] == std::byte{wire_version};
    }
    // Throws an Error if the bytes are not an address of this version.
    static Address parse(std::span<const std::byte> bytes);

    // The endpoint's public name, a hash of the token.
    [[nodiscard]] EndpointId id() const;
    [[nodiscard]] std::vector<host::IpAddress> ip_addresses() const;
    // Such as "process 4711 at 10.0.0.2".
    [[nodiscard]] std::string describe() const;
};
static_assert(sizeof(Address) == 64 && std::has_unique_object_representations_v<Address>);

}  // namespace yuba::link

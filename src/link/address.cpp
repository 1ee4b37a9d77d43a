#include "link/address.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "host/sodium.h"

namespace yuba::link {

using host::IpAddress;

Address Address::create(uint64_t host, uint16_t port, std::span<const IpAddress> reachable_at) {
    host::start_sodium();
    Address address{.port = port, .process = static_cast<uint32_t>(getpid()), .host = host};
    randombytes_buf(address.token.data(), address.token.size());

    std::span<unsigned char> room = address.ips;
    unsigned index = 0;
    for (const IpAddress& ip : reachable_at) {
        if (ip.bytes().size() > room.size()) continue;
        std::ranges::copy(ip.bytes(), room.begin());
        room = room.subspan(ip.bytes().size());
        if (ip.is_v6()) address.ip_kinds |= 1U << index;
        ++index;
    }
    return address;
}

Address Address::parse(std::span<const std::byte> bytes) {
    Address address;
    if (bytes.size() != sizeof address) {
        throw ProtocolError("an address has {} bytes instead of {}", bytes.size(), sizeof address);
    }
    std::memcpy(&address, bytes.data(), sizeof address);
    if (address.version != wire_version) {
        throw ProtocolError("a peer speaks wire version {} and this process {}; install the same Yuba on every host",
                            address.version, wire_version);
    }
    return address;
}

EndpointId Address::id() const {
    std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
    crypto_generichash(hash.data(), hash.size(), token.data(), token.size(), nullptr, 0);
    EndpointId id = 0;
    std::memcpy(&id, hash.data(), sizeof id);
    return id;
}

std::vector<IpAddress> Address::ip_addresses() const {
    std::vector<IpAddress> found;
    std::span<const unsigned char> rest = ips;
    for (unsigned kinds = ip_kinds;; kinds >>= 1U) {
        const size_t size = (kinds & 1U) != 0 ? IpAddress::v6_size : IpAddress::v4_size;
        if (size > rest.size() || std::ranges::count(rest.first(size), 0) == std::ssize(rest.first(size))) return found;
        found.emplace_back(rest.first(size));
        rest = rest.subspan(size);
    }
}

std::string Address::describe() const {
    if (host == 0) return fmt::format("the process at port {} of another host", port);
    const std::vector<IpAddress> known = ip_addresses();
    return fmt::format("process {} at {}", process, known.empty() ? "localhost" : known.front().text());
}

}  // namespace yuba::link

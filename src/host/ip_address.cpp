#include "host/ip_address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

namespace yuba::host {
namespace {

template <typename Raw>
IpAddress from_raw(const Raw& raw) {
    return IpAddress({reinterpret_cast<const unsigned char*>(&raw), sizeof raw});
}

template <typename Specific>
SocketAddress generic(const Specific& specific) {
    SocketAddress address{.length = sizeof specific};
    std::memcpy(&address.storage, &specific, sizeof specific);
    return address;
}

}  // namespace

SocketAddress SocketAddress::abstract(std::string_view name) {
    SocketAddress address;
    auto& local = reinterpret_cast<sockaddr_un&>(address.storage);
    local.sun_family = AF_UNIX;
    address.length = offsetof(sockaddr_un, sun_path) + 1 + name.copy(&local.sun_path[1], sizeof local.sun_path - 1);
    return address;
}

IpAddress::IpAddress(std::span<const unsigned char> bytes) : size_(bytes.size() == v6_size ? v6_size : v4_size) {
    std::ranges::copy(bytes.first(size_), bytes_.begin());
}

std::optional<IpAddress> IpAddress::from(const sockaddr* address) {
    if (address == nullptr) return std::nullopt;
    if (address->sa_family == AF_INET) return from_raw(reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
    if (address->sa_family != AF_INET6) return std::nullopt;
    const in6_addr& v6 = reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr;
    // A listener for both kinds shows IPv4 addresses in this form.
    return IN6_IS_ADDR_V4MAPPED(&v6) ? IpAddress(std::span(v6.s6_addr).last(v4_size)) : from_raw(v6);
}

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
    if (in_addr v4{}; inet_pton(AF_INET, text.c_str(), &v4) == 1) return from_raw(v4);
    if (in6_addr v6{}; inet_pton(AF_INET6, text.c_str(), &v6) == 1) return from_raw(v6);
    return std::nullopt;
}

bool IpAddress::shares_prefix(const IpAddress& other, unsigned bits) const {
    if (size_ != other.size_ || bits > size_ * 8) return false;
    const unsigned whole = bits / 8;
    const unsigned rest = bits % 8;
    return std::ranges::equal(bytes().first(whole), other.bytes().first(whole)) &&
           (rest == 0 || (bytes_[whole] ^ other.bytes_[whole]) >> (8 - rest) == 0);
}

SocketAddress IpAddress::with_port(uint16_t port) const {
    if (is_v6()) {
        sockaddr_in6 v6{};
        v6.sin6_family = AF_INET6;
        v6.sin6_port = htons(port);
        std::memcpy(&v6.sin6_addr, bytes_.data(), v6_size);
        return generic(v6);
    }
    sockaddr_in v4{};
    v4.sin_family = AF_INET;
    v4.sin_port = htons(port);
    std::memcpy(&v4.sin_addr, bytes_.data(), v4_size);
    return generic(v4);
}

std::string IpAddress::text() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(is_v6() ? AF_INET6 : AF_INET, bytes_.data(), text.data(), text.size());
}

}  // namespace yuba::host

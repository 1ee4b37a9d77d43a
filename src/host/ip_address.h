#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace yuba::host {

struct SocketAddress {
    sockaddr_storage storage{};
    socklen_t length = 0;

    // Of a Unix socket that has no file. A name too long for one is cut.
    static SocketAddress abstract(std::string_view name);

    [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
    [[nodiscard]] int family() const { return storage.ss_family; }
};

// An IPv4 or IPv6 address.
class IpAddress {
public:
    static constexpr size_t v4_size = 4;
    static constexpr size_t v6_size = 16;

    explicit IpAddress(std::span<const unsigned char> bytes);
    static std::optional<IpAddress> from(const sockaddr* address);
    static std::optional<IpAddress> parse(const std::string& text);

    [[nodiscard]] bool is_v6() const { return size_ == v6_size; }
    [[nodiscard]] std::span<const unsigned char> bytes() const { return {bytes_.data(), size_}; }
    [[nodiscard]] bool shares_prefix(const IpAddress& other, unsigned bits) const;
    [[nodiscard]] SocketAddress with_port(uint16_t port) const;
    [[nodiscard]] std::string text() const;

    bool operator==(const IpAddress&) const = default;

private:
    std::array<unsigned char, v6_size> bytes_{};
    size_t size_;
};

}  // namespace yuba::host

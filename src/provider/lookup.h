#pragma once

#include <array>
#include <optional>

#include "base/settings.h"
#include "host/event_loop.h"
#include "link/address.h"

// Finding an endpoint by node and service. Its address holds its secret, so it is told only to those who have the same
// YUBA_KEY or, without one, to the same user on this host.
namespace yuba::provider {

// Stands for an address in an fi_info, and has the same size.
struct Locator {
    static constexpr uint8_t mark = 0xff;  // where an address has its version

    uint8_t kind = mark;
    uint8_t ip_size = 0;
    uint16_t port = 0;  // 0 if it names no service
    std::array<unsigned char, 60> ip{};

    // Either may be null. Throws an Error if they name nothing that may be used.
    static Locator of(const char* node, const char* service, bool is_numeric = false);
    static std::optional<Locator> in(const void* bytes, size_t size);

    // Asks the service, and waits up to the peer timeout for it to appear. Throws an Error.
    [[nodiscard]] link::Address resolve() const;
    [[nodiscard]] std::string describe() const;
};
static_assert(sizeof(Locator) == sizeof(link::Address));

// Tells an endpoint's address to those who ask at a port.
class NameDesk {
public:
    NameDesk(uint16_t port, const link::Address& address);
    NameDesk(const NameDesk&) = delete;
    NameDesk& operator=(const NameDesk&) = delete;
    ~NameDesk() { loop_.stop(); }

private:
    void listen();
    void answer();

    link::Address address_;
    std::string key_;
    Descriptor socket_;
    host::EventLoop loop_;
    host::EventLoop::Watch watch_;
};

}  // namespace yuba::provider

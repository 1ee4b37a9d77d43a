#pragma once

#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "endpoint/endpoint.h"
#include "support.h"

namespace yuba::test {

enum class Memory { one_block, scattered };

// An operation with bytes of its own, which knows when it has finished.
template <typename Operation>
class Transfer final : public Operation, link::Scattered {
public:
    explicit Transfer(Bytes content = {}, Memory memory = Memory::one_block) : bytes(std::move(content)) {
        this->buffer = link::Buffer::at(bytes.data(), bytes.size());
        if (memory == Memory::scattered) this->buffer = {nullptr, bytes.size(), this};
    }

    void on_finished() noexcept override { EXPECT_FALSE(finished.exchange(true)) << "it finished twice"; }

    Bytes bytes;
    std::atomic<bool> finished = false;

private:
    void pack(std::span<std::byte> piece) override { std::ranges::copy(next(piece.size()), piece.begin()); }
    void unpack(std::span<const std::byte> piece) override {
        const std::span<std::byte> place = next(piece.size());
        std::ranges::copy(piece.first(place.size()), place.begin());
    }

    std::span<std::byte> next(size_t size) {
        EXPECT_LE(size, bytes.size() - streamed_);
        size = std::min(size, bytes.size() - streamed_);
        return std::span(bytes).subspan(std::exchange(streamed_, streamed_ + size), size);
    }

    size_t streamed_ = 0;
};

using Outgoing = Transfer<endpoint::Send>;
using Incoming = Transfer<endpoint::Receive>;

// Breaks every connection that leads to an endpoint's port. The system calls are raw because ThreadSanitizer
// would take a look at another thread's descriptor for a race.
inline void cut_connections(std::span<const link::Address> addresses) {
    for (int fd = 0; fd < 1024; ++fd) {
        sockaddr_in other{};
        socklen_t length = sizeof other;
        if (syscall(SYS_getpeername, fd, &other, &length) != 0 || other.sin_family != AF_INET) continue;
        if (std::ranges::count(addresses, ntohs(other.sin_port), &link::Address::port) != 0) {
            syscall(SYS_shutdown, fd, SHUT_RDWR);
        }
    }
}

}  // namespace yuba::test

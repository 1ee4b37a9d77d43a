#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "base/descriptor.h"

namespace yuba::host {

// A descriptor that any process on the host can make readable, knowing only its name. It is a datagram socket, not a
// futex, so that one call can wait for it and for the network; and not an eventfd, which each ringer would hold open.
class Doorbell {
public:
    using Name = uint64_t;  // never 0

    Doorbell();

    static void ring(Name name) noexcept;
    // Takes one ring off the descriptor, and returns whether there was one.
    bool answer();

    [[nodiscard]] Name name() const { return name_; }
    [[nodiscard]] int descriptor() const { return socket_->get(); }

private:
    Name name_ = 0;
    std::shared_ptr<const Descriptor> socket_;
};

// The doorbells of those who wait for some shared memory to change. It lies in that memory; all zeros is empty.
//
// The writer stores and then calls `ring`, with no fence in between. It may thus miss a bell that is hung while its
// store is still on the way out of its core. So whoever hangs one must look again a little later: see
// endpoint::Slumber.
class Bells {
public:
    static constexpr uint32_t capacity = 511;

    // Rings each bell, and takes it down. With none it costs one load.
    void ring() noexcept {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (reach_.load(std::memory_order_relaxed) != 0) [[unlikely]]
            ring_each();
    }

    // Returns false if there is no room.
    [[nodiscard]] bool hang(const Doorbell& doorbell);
    void take_down(const Doorbell& doorbell);

private:
    [[gnu::cold]] void ring_each() noexcept;

    alignas(128) std::atomic<uint32_t> reach_;  // how many hooks may be in use
    std::array<std::atomic<Doorbell::Name>, capacity> hooks_;
};
static_assert(sizeof(Bells) == 4096);

}  // namespace yuba::host

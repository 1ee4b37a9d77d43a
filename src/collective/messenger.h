#pragma once

#include <cstddef>
#include <span>

namespace yuba::collective {

// All that a collective needs between hosts: one send and one receive at a time, to and from ranks of its
// communicator, matched in order.
class Messenger {
public:
    virtual ~Messenger() = default;

    virtual void start_send(int rank, std::span<const std::byte> bytes) = 0;
    virtual void start_receive(int rank, std::span<std::byte> room) = 0;
    // Whether all that was started has finished. Throws an Error if it failed, and then touches no buffer again.
    virtual bool is_idle() = 0;
};

}  // namespace yuba::collective

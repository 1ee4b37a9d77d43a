#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "collective/transfer.h"

namespace yuba::collective {

// Carries parcels as messages where shared memory has no room for them. The plan stays the same, and so do its sums.
class Spill {
public:
    Spill(Messenger& messenger, int tag) : messenger_(messenger), tag_(tag) {}

    // Copies the bytes.
    void send(uint64_t round, std::span<const std::byte> bytes, std::span<const int> ranks);
    bool has_sent_all_before(uint64_t round);

    // Called until it returns the parcel, which stays until the next is asked for.
    std::byte* receive(int rank, size_t size);

    bool wind_down();

private:
    struct Parcel {
        uint64_t round;
        std::vector<std::byte> bytes;
        std::vector<Transfer> sends;
    };

    Messenger& messenger_;
    int tag_;
    std::list<Parcel> outgoing_;
    Transfer incoming_;
    std::vector<std::byte> landing_;
};

}  // namespace yuba::collective

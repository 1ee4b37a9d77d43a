#pragma once

#include <array>
#include <memory>

#include "endpoint/operation.h"

namespace yuba::endpoint {

struct IndexEntry;

// A message that came before its receive.
struct Message : ListHook {
    // NOLINTNEXTLINE(*-member-init): the bytes are written before they are read
    Message(const Arrival& arrival, bool eager, uint32_t send_handle)
        : arrival(arrival), eager(eager), send_handle(send_handle) {
        if (eager && arrival.size > small_.size()) large_ = std::make_unique_for_overwrite<std::byte[]>(arrival.size);
    }

    std::byte* bytes() { return large_ ? large_.get() : small_.data(); }

    Arrival arrival;
    bool eager;            // if not, its bytes are still with the sender
    uint32_t send_handle;  // 0 unless the sender awaits a grant
    size_t stored = 0;
    IndexEntry* index_entries = nullptr;

private:
    std::unique_ptr<std::byte[]> large_;
    std::array<std::byte, 64> small_;
};

}  // namespace yuba::endpoint

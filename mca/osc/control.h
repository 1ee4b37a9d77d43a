#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "host/idle.h"

namespace yuba::mca::osc {

// Changed only by adding to all four at once, which also tells what they were. They may wrap.
struct LockState {
    uint32_t readers = 0;  // that hold the lock, or are about to
    uint32_t tickets = 0;  // drawn by writers
    uint32_t served = 0;   // writers that are done
    uint32_t claims = 0;   // writers that hold the lock, or are about to
};

// Keeps other processes out of shared memory for the length of one operation.
class Latch {
public:
    // The holder needs nothing of this process but perhaps its core.
    void lock() {
        while (is_held_.exchange(true, std::memory_order_acquire)) {
            while (is_held_.load(std::memory_order_relaxed)) host::note_poll(false);
        }
    }
    void unlock() { is_held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> is_held_;
};

// What each rank has for synchronisation beside its part of a window. It starts as zeros.
struct alignas(64) Control {
    LockState epoch_lock;       // MPI_Win_lock's
    LockState arithmetic_lock;  // for accumulations that the target's engine cannot do
    Latch latch;                // in a mapped window, for `epoch_lock` and all accumulations
    uint32_t completions;       // calls of MPI_Win_complete by origins

    // For each rank, a count of its calls of MPI_Win_post follows.
    static size_t offset_of_posts(int rank) { return sizeof(Control) + rank * sizeof(uint32_t); }
    static size_t size_for(int ranks) {
        return (offset_of_posts(ranks) + sizeof(Control) - 1) / sizeof(Control) * sizeof(Control);
    }

    std::atomic_ref<uint32_t> counter_at(size_t offset) {
        return std::atomic_ref(*reinterpret_cast<uint32_t*>(reinterpret_cast<std::byte*>(this) + offset));
    }
};

}  // namespace yuba::mca::osc

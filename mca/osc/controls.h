#pragma once

#include "osc/courier.h"

namespace yuba::mca::osc {

// Every rank's Control, reached by loads and stores in a mapped window and through the courier in any other. Then each
// change takes effect after all that has been sent to that rank.
class Controls {
public:
    Controls(const Memory& memory, Courier* courier) : memory_(memory), courier_(courier) {}

    // Returns the state before.
    LockState change_lock(int rank, size_t offset, const LockState& change) const;
    // These wait for no answer.
    void post_to_lock(int rank, size_t offset, const LockState& change) const;
    void signal_post(int rank, int own_rank) const { increment(rank, Control::offset_of_posts(own_rank), false); }
    void signal_completion(int rank) const { increment(rank, offsetof(Control, completions), true); }

    [[nodiscard]] uint32_t own_counter(size_t offset) const {
        return memory_.own_part().control->counter_at(offset).load(std::memory_order_acquire);
    }

private:
    void increment(int rank, size_t offset, bool is_last) const;

    const Memory& memory_;
    Courier* courier_;
};

}  // namespace yuba::mca::osc

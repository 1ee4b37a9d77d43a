#pragma once

#include <mutex>

#include "common/engine.h"
#include "host/idle.h"

namespace yuba::mca::osc {

// The endpoint of pml/yuba. Under another pml, the first window that needs one opens one.
endpoint::Endpoint& window_endpoint();
void close_window_endpoint();

// One poll of whichever of those is open.
void poll_endpoint();

// For what another process ends without needing anything of this one.
template <typename Condition>
void spin_until(Condition holds) {
    while (!holds()) host::note_poll(false);
    host::note_poll(true);
}

// Polls the endpoint alone most of the time, which shortens the time it takes to notice an answer.
template <typename Condition>
void poll_until(Condition holds) {
    constexpr unsigned polls_per_general_progress = 16;
    for (unsigned polls = 1; !holds(); ++polls) {
        if (polls % polls_per_general_progress == 0) {
            opal_progress();
        } else {
            poll_endpoint();
        }
    }
}

// Costs nothing without MPI_THREAD_MULTIPLE.
inline std::unique_lock<std::mutex> lock_against_threads(std::mutex& mutex) {
    return ompi_mpi_thread_multiple ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
}

}  // namespace yuba::mca::osc

#pragma once

#include <mutex>

#include "common/open_mpi.h"

namespace yuba::mca {

// Locks only if the program may call from several threads at once.
inline std::unique_lock<std::mutex> lock_against_threads(std::mutex& mutex) {
    return ompi_mpi_thread_multiple ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
}

}  // namespace yuba::mca

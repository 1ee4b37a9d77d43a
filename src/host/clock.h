#pragma once

#include <chrono>
#include <ctime>

namespace yuba::host {

// A steady clock that is good to a few milliseconds, and takes only a few nanoseconds to read.
inline std::chrono::nanoseconds coarse_time() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace yuba::host

#pragma once

#include <algorithm>
#include <chrono>
#include <climits>

namespace yuba::power {

// It stands still while the host is suspended.
using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Time = Clock::time_point;

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// As poll takes it.
inline int milliseconds_until(Time deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace yuba::power

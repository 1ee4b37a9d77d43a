#pragma once

#include <chrono>

#include "base/descriptor.h"

namespace yuba::host {

// A descriptor that becomes readable at regular times.
class Timer {
public:
    Timer();

    void start(std::chrono::nanoseconds first, std::chrono::nanoseconds period);
    void stop() { start({}, {}); }
    // Whether it has gone off since it was started or last asked.
    bool take_expiry();

    [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }

private:
    Descriptor descriptor_;
};

timespec to_timespec(std::chrono::nanoseconds duration);

}  // namespace yuba::host

#include "host/timer.h"

#include <sys/timerfd.h>
#include <unistd.h>

namespace yuba::host {

Timer::Timer()
    : descriptor_(Descriptor::checked("create a timer",
                                      [] { return timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK); })) {}

void Timer::start(std::chrono::nanoseconds first, std::chrono::nanoseconds period) {
    const itimerspec times{.it_interval = to_timespec(period), .it_value = to_timespec(first)};
    timerfd_settime(descriptor_.get(), 0, &times, nullptr);
}

bool Timer::take_expiry() {
    uint64_t expirations = 0;
    return read(descriptor_.get(), &expirations, sizeof expirations) > 0;
}

timespec to_timespec(std::chrono::nanoseconds duration) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
    return {.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
}

}  // namespace yuba::host

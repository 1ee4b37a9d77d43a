#pragma once

#include <chrono>
#include <thread>

namespace yuba::provider {

struct Look {
    bool is_over;
    bool found_work;
};

// Calls `look`, which makes progress, until it says that the wait is over or else for so many milliseconds, if that
// number is not negative. Returns whether the wait is over.
template <typename Looker>
bool wait_for(int milliseconds, Looker look) {
    using Clock = std::chrono::steady_clock;
    // A wait that has found nothing for this long starts to nap between looks.
    constexpr std::chrono::milliseconds patience{2};
    constexpr std::chrono::microseconds nap{100};

    const auto start = Clock::now();
    for (auto last_work = start;;) {
        const Look seen = look();
        if (seen.is_over) return true;
        const auto now = Clock::now();
        if (milliseconds >= 0 && now - start >= std::chrono::milliseconds(milliseconds)) return false;
        if (seen.found_work) last_work = now;
        if (now - last_work > patience) std::this_thread::sleep_for(nap);
    }
}

}  // namespace yuba::provider

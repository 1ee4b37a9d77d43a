#include "host/ownership.h"

#include "support.h"

namespace yuba::test {
namespace {

using host::Ownership;

bool is_seized_by_another_thread(Ownership& ownership) {
    bool seized = false;
    on_threads(1, [&](size_t /*thread*/) { seized = ownership.try_seize().owns_lock(); });
    return seized;
}

// Two owners at once would lose one of the additions.
void hammer(size_t callers) {
    constexpr size_t seizures = 2000;
    Ownership ownership(callers > 1);
    volatile size_t guarded = 0;
    const auto add_slowly = [&] {
        const size_t before = guarded;
        for (int look = 0; look < 20; ++look) guarded = guarded;
        guarded = before + 1;
    };
    const auto seize_and_add = [&] {
        const std::unique_lock owned = ownership.try_seize();
        if (owned) add_slowly();
        return owned.owns_lock();
    };
    std::atomic<size_t> visits = 0;
    std::vector<std::jthread> applications;
    while (applications.size() < callers) {
        applications.emplace_back([&](const std::stop_token& stop) {
            size_t own_visits = 0;
            while (!stop.stop_requested()) {
                if (++own_visits % 256 == 0) std::this_thread::sleep_for(std::chrono::microseconds(1));
                const Ownership::Visit visit(ownership);
                add_slowly();
            }
            visits += own_visits;
        });
    }
    for (size_t seized = 0; seized < seizures; ++seized) {
        await("the engine", seize_and_add);
        // Lets the application get back to entering without the lock.
        std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
    applications.clear();
    EXPECT_GT(visits, 0U);
    EXPECT_EQ(size_t{guarded}, visits + seizures);
}

TEST(Ownership, KeepsTheBackgroundThreadFromOneCaller) { hammer(1); }

TEST(Ownership, KeepsConcurrentCallersApartToo) { hammer(3); }

TEST(Ownership, IsSeizedOnlyWhileTheApplicationIsOutside) {
    for (const bool concurrent : {false, true}) {
        Ownership ownership(concurrent);
        // The visit after a seizure locks, and the next need not.
        for (int round = 0; round < 20; ++round) {
            {
                const Ownership::Visit visit(ownership);
                EXPECT_FALSE(is_seized_by_another_thread(ownership));
            }
            EXPECT_TRUE(round % 2 == 0 || is_seized_by_another_thread(ownership));
        }
    }
}

TEST(Ownership, ShowsThatTheApplicationWaits) {
    Ownership ownership(false);
    std::atomic<bool> entered = false;
    std::jthread application;
    const std::unique_lock owned = ownership.try_seize();
    EXPECT_FALSE(ownership.is_awaited());
    application = std::jthread([&] {
        const Ownership::Visit visit(ownership);
        entered = true;
    });
    await("the application", [&] { return ownership.is_awaited(); });
    EXPECT_FALSE(entered);
}

}  // namespace
}  // namespace yuba::test

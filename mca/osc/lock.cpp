#include "osc/lock.h"

#include <algorithm>
#include <chrono>
#include <functional>

#include "common/wait.h"

namespace yuba::mca::osc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr uint32_t minus_one = UINT32_MAX;
constexpr Clock::duration patience_with_writer = 20ms;
// The longer the lock stays in the same hands, the less often it is looked at.
constexpr int pause_share_of_wait = 8;
constexpr Clock::duration longest_pause = 1ms;

}  // namespace

template <typename Condition>
LockState Lock::watch_until(LockState seen, Condition holds) const {
    for (auto handed_over = Clock::now(); !holds(seen);) {
        const auto now = Clock::now();
        const auto next_look = now + std::min((now - handed_over) / pause_share_of_wait, longest_pause);
        opal_progress();
        wait_until([&] { return Clock::now() >= next_look; }, std::mem_fn(&endpoint::Slumber::only_nap));
        const uint32_t served = seen.served;
        seen = add({});
        if (seen.served != served) handed_over = Clock::now();
    }
    return seen;
}

// A writer holds the lock once it sees its turn and no readers while its claim stands. It keeps the claim as it queues,
// which saves a round trip at the handover, but withdraws it for readers.
void Lock::take_exclusive() const {
    LockState seen = add({.tickets = 1, .claims = 1});
    const uint32_t ticket = seen.tickets;
    while (true) {
        seen = watch_until(seen, [&](const LockState& state) { return state.served == ticket || state.readers != 0; });
        if (seen.readers == 0) return;
        watch_until(add({.claims = minus_one}), [](const LockState& state) { return state.readers == 0; });
        seen = add({.claims = 1});
    }
}

void Lock::take_shared() const {
    const LockState first = add({.readers = 1});
    if (first.served == first.tickets) return;
    watch_until(add({.readers = minus_one}),
                [&, deadline = Clock::now() + patience_with_writer](const LockState& state) {
                    return state.served != first.served || Clock::now() >= deadline;
                });
    watch_until(add({.readers = 1}), [](const LockState& state) { return state.claims == 0; });
}

void Lock::release_exclusive() const { controls_.post_to_lock(rank_, offset_, {.served = 1, .claims = minus_one}); }

void Lock::release_shared() const { controls_.post_to_lock(rank_, offset_, {.readers = minus_one}); }

}  // namespace yuba::mca::osc

#include "host/idle.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

namespace yuba::host {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration longest_spin = 20us;
// A yield that takes longer than this may have let somebody else run.
constexpr Clock::duration lone_yield = 1us;
// The scheduler sometimes comes straight back although others wait, so one yield proves nothing.
constexpr unsigned yields_per_review = 16;
// Spinning for this share of a slow yield costs little even if 100 ranks do it, yet catches a prompt reply when the
// core is shared with a program that keeps it for whole time slices.
constexpr int spin_share_of_yield = 256;
// A yield that earns less has gone to others who yield too. They should not be kept waiting at all.
constexpr Clock::duration shortest_spin = 4us;
constexpr unsigned polls_per_clock_reading = 4;

// Threads share this without locking: a lost update only moves a yield.
template <typename T>
class Loose {
public:
    constexpr explicit Loose(T value) : value_(value) {}
    [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
    void set(T value) { value_.store(value, std::memory_order_relaxed); }

private:
    std::atomic<T> value_;
};

constinit Loose<unsigned> empty_polls(0);
constinit Loose<unsigned> fruitful(0);
constinit Loose<unsigned> yields(0);
constinit Loose<Clock::duration> spin(longest_spin);
constinit Loose<Clock::time_point> spinning_since({});

// Since the last call. The time of a yield cannot tell: on some machines even a lone one takes a microsecond.
bool has_lost_the_core() {
    thread_local long switches = 0;
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return std::exchange(switches, usage.ru_nivcsw) != usage.ru_nivcsw;
}

void yield_and_learn() {
    const auto start = Clock::now();
    sched_yield();
    const auto away = Clock::now() - start;
    yields.set(spin.get() < longest_spin ? yields.get() + 1 : 0);
    if (yields.get() % yields_per_review == 0 && !has_lost_the_core()) {
        spin.set(longest_spin);
    } else if (away > lone_yield) {
        spin.set(std::min(away / spin_share_of_yield, longest_spin));
    }
    empty_polls.set(0);
}

bool has_spun_enough(unsigned polls) {
    // One empty poll is not yet a wait: clients read until nothing is left, and then go on.
    if (is_crowded()) return polls >= 2;
    if (polls % polls_per_clock_reading != 0) return false;
    const auto now = Clock::now();
    if (polls == polls_per_clock_reading) spinning_since.set(now);
    return now - spinning_since.get() >= spin.get();
}

}  // namespace

bool is_crowded() { return spin.get() < shortest_spin; }

unsigned fruitful_polls() { return fruitful.get(); }

void note_poll(bool found_work) {
    if (found_work) fruitful.set(fruitful.get() + 1);
    const unsigned polls = found_work ? 0 : empty_polls.get() + 1;
    empty_polls.set(polls);
    if (!found_work && has_spun_enough(polls)) yield_and_learn();
}

}  // namespace yuba::host

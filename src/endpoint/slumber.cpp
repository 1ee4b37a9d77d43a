#include "endpoint/slumber.h"

#include <algorithm>

#include "base/counters.h"
#include "endpoint/engine.h"
#include "host/idle.h"

namespace yuba::endpoint {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;
using std::chrono::steady_clock;

// A writer that has missed our bell made its store before we hung it, and a core passes a store on within a microsecond
// or so. Looking again after this long thus replaces a fence in every writer, without the interrupts that
// membarrier(2) would send to every computing rank. Nothing hangs on the figure: a first nap ends in a further look.
constexpr microseconds time_for_stores_to_arrive{10};
constexpr microseconds shortest_nap{50};
constexpr microseconds longest_nap{1000};
// A nap delays what it misses by no more than this share of the slumber so far.
constexpr int nap_share = 8;
// A long sleep shows that events are sparse, so the spin after it is cut to this share.
constexpr int spin_share_after_long_sleep = 16;
constexpr int polls_per_look_at_clock = 16;

// Returns whether the wait is over, or else nothing has happened for `patience`.
bool spin(Wait& wait, nanoseconds patience) {
    auto idle_since = steady_clock::now();
    for (unsigned seen = host::fruitful_polls();;) {
        for (int polls = host::is_crowded() ? 1 : polls_per_look_at_clock; polls != 0; --polls) {
            wait.poll();
            if (wait.is_over()) return true;
        }
        const auto now = steady_clock::now();
        if (const unsigned fruitful = host::fruitful_polls(); std::exchange(seen, fruitful) != fruitful) {
            idle_since = now;
        } else if (now - idle_since >= patience) {
            return false;
        }
    }
}

}  // namespace

void see_through(Endpoint& endpoint, Wait& wait) {
    const nanoseconds sleep_after = endpoint.settings().sleep_after;
    for (nanoseconds patience = sleep_after; !spin(wait, patience);) {
        const auto start = steady_clock::now();
        if (Slumber(endpoint).take(wait)) return;
        patience = steady_clock::now() - start < sleep_after ? sleep_after : sleep_after / spin_share_after_long_sleep;
    }
}

Slumber::Slumber(Endpoint& endpoint) : engine_(*endpoint.engine_), stay_(engine_.dormitory) {
    const host::Ownership::Visit visit(engine_.ownership);
    engine_.errands.prepare(*this);
    if (!engine_.sender.has_backlog() && !engine_.memory.has_backlog()) return;
    engine_.directory.for_each([this](Peer& peer) {
        const bool backlogged = peer.out.backlogged || (peer.dealings != nullptr && peer.dealings->backlogged);
        if (peer.writer && backlogged) listen_to(peer.writer->bells_for_room());
    });
}

Slumber::~Slumber() {
    const host::Ownership::Visit visit(engine_.ownership);
    engine_.recall_assistant();
}

void Slumber::listen_to(host::Bells& bells) {
    if (!bells.hang(engine_.dormitory.doorbell())) only_nap();
}

bool Slumber::take(Wait& wait) {
    const unsigned fruitful = host::fruitful_polls();
    wait.prepare(*this);
    const auto start = steady_clock::now();
    while (true) {
        const nanoseconds so_far = steady_clock::now() - start;
        wait.poll_everything();
        if (wait.is_over()) return true;
        if (host::fruitful_polls() != fruitful) return false;
        if (so_far < time_for_stores_to_arrive) continue;

        nanoseconds limit = so_far < longest_nap ? nanoseconds(longest_nap) : Directory::review_period;
        if (naps_) limit = std::clamp<nanoseconds>(so_far / nap_share, shortest_nap, longest_nap);
        if (sleep(limit)) return false;
    }
}

bool Slumber::sleep(nanoseconds limit) {
    using Waking = host::Dormitory::Stay::Waking;
    if (const host::Ownership::Visit visit(engine_.ownership); !engine_.retire()) return true;
    count(naps_ ? Counter::naps : Counter::sleeps);
    const Waking waking = stay_.sleep(limit);
    bool has_news = waking == Waking::rung;
    if (waking == Waking::descriptor) {
        // It may have been only the network's timer.
        const host::Ownership::Visit visit(engine_.ownership);
        has_news = engine_.poll_all_links();
    }
    if (has_news) count(Counter::wakings);
    return has_news;
}

}  // namespace yuba::endpoint

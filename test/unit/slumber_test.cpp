#include "endpoint/slumber.h"

#include <poll.h>

#include <deque>
#include <functional>

#include "base/counters.h"
#include "host/idle.h"
#include "transfers.h"

namespace yuba::test {
namespace {

using endpoint::Endpoint;
using endpoint::Slumber;
using endpoint::Threading;

bool is_ringing(const host::Doorbell& doorbell) {
    pollfd watched{doorbell.descriptor(), POLLIN, 0};
    return poll(&watched, 1, 0) == 1;
}

using Doorbells = WithSockets;

TEST_F(Doorbells, RingOnceForEachHanging) {
    const auto bells = std::make_unique<host::Bells>();
    std::array<host::Doorbell, 3> doorbells;
    for (const size_t index : {0, 1, 1, 2}) ASSERT_TRUE(bells->hang(doorbells[index]));
    bells->take_down(doorbells[0]);
    bells->ring();
    bells->ring();
    EXPECT_FALSE(is_ringing(doorbells[0]));
    for (const size_t index : {1, 2}) {
        EXPECT_TRUE(doorbells[index].answer());
        EXPECT_FALSE(is_ringing(doorbells[index]));
    }
}

// More unanswered rings than one socket may have under way.
TEST_F(Doorbells, AllRingWhenEveryHookIsTaken) {
    const auto bells = std::make_unique<host::Bells>();
    const std::vector<host::Doorbell> doorbells(host::Bells::capacity);
    for (const host::Doorbell& doorbell : doorbells) ASSERT_TRUE(bells->hang(doorbell));
    EXPECT_FALSE(bells->hang(host::Doorbell()));
    bells->ring();
    EXPECT_TRUE(std::ranges::all_of(doorbells, is_ringing));
}

// Tells an ending by the event from one that was only found when a sleep had run to its limit.
class Watched final : public endpoint::Wait {
public:
    Watched(Endpoint& own, std::function<bool()> holds) : own_(own), holds_(std::move(holds)) {}

    void see_through() { endpoint::see_through(own_, *this); }

    std::function<void(Slumber&)> preparation = [](Slumber&) {};
    std::atomic<bool> has_event_come = false;
    bool was_woken = false;

private:
    void poll() override { look(true); }
    void poll_everything() override { look(false); }
    bool is_over() override { return holds_(); }
    void prepare(Slumber& slumber) override { preparation(slumber); }

    void look(bool is_awake) {
        if (has_event_come && !std::exchange(has_looked_since_, true)) was_woken = is_awake;
        host::note_poll(own_.progress());
    }

    Endpoint& own_;
    std::function<bool()> holds_;
    bool has_looked_since_ = false;
};

uint64_t times(Counter counter) { return counters[static_cast<size_t>(counter)]; }

class Slumbers : public WithSockets, public testing::WithParamInterface<const char*> {
protected:
    void open(Threading threading = Threading::one_at_a_time, const char* sleep_after = "0") {
        const Settings settings = settings_with({{"shared_memory", GetParam()}, {"sleep_after", sleep_after}});
        sleeper.emplace(settings, threading);
        other.emplace(settings, threading);
        to_sleeper = &other->peer(sleeper->address());
        to_other = &sleeper->peer(other->address());
    }
    void open_connected(Threading threading = Threading::one_at_a_time) {
        open(threading);
        for (const auto& [from, to] : {std::pair(&*other, &*sleeper), std::pair(&*sleeper, &*other)}) {
            const Incoming& greeting = receive(*to, 0);
            send(*from, 0);
            await("a connection", [&] { return other->progress(), sleeper->progress(), greeting.finished.load(); });
        }
    }

    Outgoing& send(Endpoint& from, uint64_t key, size_t size = 8) {
        const std::scoped_lock lock(mutex_);
        Outgoing& send = sends_.emplace_back(Random(key).bytes(size));
        send.peer = &from == &*other ? to_sleeper : to_other;
        send.envelope.key = key;
        if (from.send(send)) send.on_finished();
        return send;
    }
    Incoming& receive(Endpoint& at, uint64_t key, size_t size = 8) {
        const std::scoped_lock lock(mutex_);
        Incoming& receive = receives_.emplace_back(Bytes(size));
        receive.pattern = {.source = &at == &*other ? to_sleeper : to_other, .key = key};
        if (at.receive(receive)) receive.on_finished();
        return receive;
    }
    template <typename Operation>
    Watched wait_for(const Transfer<Operation>& transfer) {
        return {*sleeper, [&transfer] { return transfer.finished.load(); }};
    }

    // Causes the event once the waiting thread is past its first, short sleep.
    template <typename Event>
    static bool is_woken_by(Watched& wait, Event event) {
        const uint64_t before = times(Counter::sleeps);
        std::jthread thread([&] { wait.see_through(); });
        await("a sleep", [&] { return times(Counter::sleeps) >= before + 2; });
        wait.has_event_come = true;
        event();
        thread.join();
        return wait.was_woken;
    }
    // An event may fall just where a sleep ends anyway. One that wakes nobody fails every attempt.
    template <typename Attempt>
    static void expect_a_waking(Attempt attempt) {
        EXPECT_TRUE(std::ranges::any_of(std::array{1, 2, 3, 4, 5}, attempt));
    }

private:
    std::mutex mutex_;
    std::deque<Outgoing> sends_;
    std::deque<Incoming> receives_;

protected:
    std::optional<Endpoint> sleeper;
    std::optional<Endpoint> other;
    endpoint::Peer* to_sleeper = nullptr;
    endpoint::Peer* to_other = nullptr;
};

TEST_P(Slumbers, EndWithAMessage) {
    open_connected();
    expect_a_waking([&](uint64_t key) {
        Watched wait = wait_for(receive(*sleeper, key));
        return is_woken_by(wait, [&] { send(*other, key), other->progress(); });
    });
}

TEST_P(Slumbers, EndWithAFirstMessage) {
    expect_a_waking([&](uint64_t key) {
        open();
        Watched wait = wait_for(receive(*sleeper, key));
        return is_woken_by(wait, [&] { send(*other, key); });
    });
}

using LocalSlumbers = Slumbers;

TEST_P(LocalSlumbers, EndWithRoomInAFullRing) {
    open_connected();
    expect_a_waking([&](uint64_t key) {
        while (send(*sleeper, key).finished) {
        }
        const Outgoing& last = send(*sleeper, key);
        Watched wait = wait_for(last);
        return is_woken_by(wait, [&] { await("room", [&] { return other->progress(), last.finished.load(); }); });
    });
}

TEST_P(Slumbers, EndWithWhatAnotherThreadDoes) {
    open_connected(Threading::concurrent);
    expect_a_waking([&](uint64_t key) {
        Incoming& hopeless = receive(*sleeper, key);
        Watched wait = wait_for(hopeless);
        return is_woken_by(wait, [&] { sleeper->cancel(hopeless); });
    });
}

TEST_P(Slumbers, EndWithBellsThatTheyListenTo) {
    open();
    const auto bells = std::make_unique<host::Bells>();
    expect_a_waking([&](uint64_t /*key*/) {
        std::atomic<bool> posted = false;
        Watched wait(*sleeper, [&] { return posted.load(); });
        wait.preparation = [&](Slumber& slumber) { slumber.listen_to(*bells); };
        return is_woken_by(wait, [&] { posted = true, bells->ring(); });
    });
}

TEST_P(Slumbers, AreOnlyNapsWhileSomethingNeedsPolling) {
    open();
    const uint64_t sleeps = times(Counter::sleeps);
    Watched wait(*sleeper, [enough = times(Counter::naps) + 10] { return times(Counter::naps) >= enough; });
    wait.preparation = &Slumber::only_nap;
    wait.see_through();
    EXPECT_EQ(times(Counter::sleeps), sleeps);
}

TEST_P(Slumbers, NeverBeginIfTurnedOff) {
    open(Threading::one_at_a_time, "off");
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    Watched wait(*sleeper, [&] { return std::chrono::steady_clock::now() > end; });
    wait.preparation = [](Slumber&) { ADD_FAILURE() << "it went to sleep"; };
    wait.see_through();
}

TEST_P(Slumbers, EndWhenThePeerIsGone) {
    open_connected();
    const Incoming& hopeless = receive(*sleeper, 1);
    Watched wait = wait_for(hopeless);
    is_woken_by(wait, [&] { other.reset(); });
    EXPECT_EQ(hopeless.status, endpoint::Status::peer_lost);
}

// Each thread falls asleep at once, so that messages land at every stage of that.
TEST_P(Slumbers, OfManyThreadsLoseNoMessage) {
    constexpr size_t pairs = 3;
    constexpr uint64_t rounds = 40;
    open_connected(Threading::concurrent);
    on_threads(2 * pairs, [&](size_t thread) {
        Endpoint& own = thread % 2 == 0 ? *sleeper : *other;
        Random random(thread / 2);
        const auto finish = [&](const auto& transfer) {
            Watched(own, [&] { return transfer.finished.load(); }).see_through();
        };
        for (uint64_t round = 1; round <= rounds; ++round) {
            const uint64_t key = round * pairs + thread / 2;
            const size_t size = random.one_in(8) ? 400'000 : 8;
            const auto pause = std::chrono::microseconds(random.below(100));
            if (round % 2 == thread % 2) {
                std::this_thread::sleep_for(pause);
                finish(send(own, key, size));
            } else {
                const Incoming& received = receive(own, key, size);
                finish(received);
                EXPECT_TRUE(received.bytes == Random(key).bytes(size));
            }
        }
    });
}

INSTANTIATE_TEST_SUITE_P(SharedMemory, Slumbers, testing::Values("on", "off"));
INSTANTIATE_TEST_SUITE_P(SharedMemory, LocalSlumbers, testing::Values("on"));

}  // namespace
}  // namespace yuba::test

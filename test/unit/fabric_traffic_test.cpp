#include "simulation.h"

// All times here are those of the simulation's own clock.
namespace yuba::test {
namespace {

using namespace std::chrono_literals;
using link::Trouble;
using State = Cable::State;

constexpr topology::BitsPerSecond slow = 200'000'000;
constexpr size_t kibibyte = 1024;
constexpr size_t mebibyte = kibibyte * kibibyte;

double milliseconds(net::Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }
double milliseconds_on_cable(size_t size) { return static_cast<double>(size) * 8e3 / slow; }

double time_transfer(Simulation& world, size_t from, size_t to, size_t size) {
    world.ranks[from]->send(*world.ranks[to], size);
    const Rank::Peer& sender = world.ranks[to]->peer(*world.ranks[from]);
    const uint64_t awaited =
        world.ranks[from]->peer(*world.ranks[to]).sent + world.ranks[from]->peer(*world.ranks[to]).unsent.size();
    return milliseconds(world.run_until([&] { return sender.received == awaited; }));
}

void send_a_mixture(Simulation& world, size_t from, size_t to) {
    for (const size_t size : {8, 70'000, 0, 3000, 20'000, 1}) world.ranks[from]->send(*world.ranks[to], size);
}

void expect_nothing_discarded(const Simulation& world) {
    for (const auto& relay : world.relays) EXPECT_EQ(relay->forwarder.discarded(), 0U);
}

TEST(Relaying, SmallMessagesTakeTheRoute) {
    Simulation world(cabled("2x3x2", slow), 1);
    const topology::Path route = topology::Router(*world.job.fabric).route(0, 9).value();
    ASSERT_EQ(route.size(), 3U);
    for (int round = 0; round < 50; ++round) time_transfer(world, 0, 9, 1000);
    topology::NodeId from = 0;
    for (const topology::Hop& hop : route) {
        EXPECT_GE(world.cable(from, hop.node).carried[from < hop.node ? 0 : 1], 50'000U);
        from = hop.node;
    }
}

TEST(Relaying, LoneMessagesAskForNoEcho) {
    Simulation world(cabled("ring:4", slow), 1);
    time_transfer(world, 0, 1, 8);
    const uint64_t before = world.cable(0, 1).carried[1];
    constexpr size_t messages = 20;
    for (size_t message = 0; message < messages; ++message) time_transfer(world, 0, 1, 10'000);
    EXPECT_LT(world.cable(0, 1).carried[1] - before, messages / 2 * sizeof(net::PacketHeader));
}

TEST(Relaying, ShortMessageDoesNotGoRoundItsOwnStreamsQueue) {
    Simulation world(cabled("ring:3", slow), 1);
    time_transfer(world, 0, 1, 8);
    const uint64_t before = world.cable(0, 2).carried[0];
    for (int round = 0; round < 10; ++round) {
        world.ranks[0]->send(*world.ranks[1], 32 * kibibyte);
        world.run_for(100us);
        time_transfer(world, 0, 1, 8);
        time_transfer(world, 1, 0, 8);
    }
    EXPECT_EQ(world.cable(0, 2).carried[0], before);
}

TEST(Relaying, SmallMessagesOvertakeBulk) {
    Simulation world(cabled("line:4", slow), 1);
    time_transfer(world, 1, 3, 8);
    world.ranks[0]->send(*world.ranks[3], 16 * mebibyte);
    world.run_for(100ms);
    EXPECT_LT(time_transfer(world, 1, 3, 8), 10);
}

TEST(Relaying, RingThatStreamsTwoHopsAheadDoesNotDeadlock) {
    for (const size_t hosts : {4, 7}) {
        Simulation world(cabled(fmt::format("ring:{}", hosts), slow), hosts);
        for (size_t node = 0; node < hosts; ++node) {
            for (const size_t ahead : {2, 3})
                world.ranks[node]->send(*world.ranks[(node + ahead) % hosts], 2 * mebibyte);
        }
        world.run_dry();
        expect_nothing_discarded(world);
    }
}

TEST(Relaying, StoppedRankHoldsUpNoOtherAndIsNotLost) {
    Simulation world(cabled("line:5", slow), 1);
    time_transfer(world, 0, 3, 8);
    world.ranks[3]->is_stopped = true;
    for (const size_t from : {0, 1}) world.ranks[from]->send(*world.ranks[3], 8 * mebibyte);
    EXPECT_LT(time_transfer(world, 0, 4, 2 * mebibyte), 3000);
    world.run_for(20s);
    world.ranks[3]->is_stopped = false;
    world.run_dry();
    EXPECT_EQ(std::ranges::count(world.ranks[0]->troubles, Trouble::refusal), 0);
    for (const auto& relay : world.relays) EXPECT_LT(relay->forwarder.statistics().peak_buffered_bytes, 2 * mebibyte);
}

TEST(Relaying, CreditFollowsDemandAndAllComesToRest) {
    Simulation world(cabled("line:3", 5 * slow), 1);
    world.cable(0, 1).delay = 2ms;
    // The least credit would allow 160 KiB for each round trip of 4 ms.
    EXPECT_LT(time_transfer(world, 0, 2, 8 * mebibyte), 130);
    EXPECT_GT(world.relays[1]->forwarder.lent_credit(), 0U);
    world.run_for(1s);
    EXPECT_LT(world.relays[1]->forwarder.lent_credit(), net::least_credit);
    EXPECT_FALSE(world.relays[1]->is_ticking || world.ranks[0]->is_ticking || world.ranks[2]->is_ticking);
}

TEST(Striping, TakesAllFourCablesOfATofuGroup) {
    for (const size_t to : {1, 2, 7, 11}) {
        Simulation world(cabled("2x3x2", slow), to);
        time_transfer(world, 0, to, mebibyte);
        EXPECT_LT(time_transfer(world, 0, to, 4 * mebibyte), milliseconds_on_cable(4 * mebibyte) / 3.2) << to;
    }
}

TEST(Striping, FollowsTheActualSpeeds) {
    for (const topology::BitsPerSecond declared : {slow, topology::BitsPerSecond{0}}) {
        Simulation world(cabled("ring:3", declared), 1);
        for (auto& [port, cable] : world.cables) cable.speed = slow / 8.0;
        world.cable(0, 1).speed /= 4;
        time_transfer(world, 0, 1, mebibyte);
        EXPECT_LT(time_transfer(world, 0, 1, 4 * mebibyte), milliseconds_on_cable(4 * mebibyte) / 1.15) << declared;
    }
}

TEST(Striping, LeavesUniformTrafficOnShortestPaths) {
    constexpr size_t hosts = 12;
    constexpr size_t size = 256 * kibibyte;
    Simulation world(cabled("2x3x2", slow), 1);
    const auto time_all_to_all = [&] {
        for (size_t turn = 1; turn < hosts; ++turn) {
            for (size_t node = 0; node < hosts; ++node)
                world.ranks[node]->send(*world.ranks[(node + turn) % hosts], size);
        }
        return milliseconds(world.run_dry());
    };
    time_all_to_all();
    // Each cable of an axis of length 2 must carry six messages each way.
    EXPECT_LT(time_all_to_all(), 1.15 * milliseconds_on_cable(6 * size));
    world.run_for(1s);
    EXPECT_LT(time_transfer(world, 0, 1, 4 * mebibyte), milliseconds_on_cable(4 * mebibyte) / 3);
    expect_nothing_discarded(world);
}

TEST(Striping, KeepsFrugalFramesToTheirCableWhileItWorks) {
    Simulation world(cabled("2x3x2", slow), 1);
    world.ranks[0]->frame_flags = link::frugal;
    time_transfer(world, 0, 1, mebibyte);
    EXPECT_GE(world.cable(0, 1).carried[0], mebibyte);
    world.ranks[0]->frame_flags = 0;
    time_transfer(world, 0, 1, mebibyte);
    EXPECT_LT(time_transfer(world, 0, 1, 4 * mebibyte), milliseconds_on_cable(4 * mebibyte) / 3);
    world.ranks[0]->frame_flags = link::frugal;
    world.cable(0, 1).state = State::without_carrier;
    EXPECT_LT(time_transfer(world, 0, 1, mebibyte), 100);
}

TEST(Failover, PausesBrieflyAndReturnsToAMendedCable) {
    for (const State fault : {State::without_carrier, State::silent}) {
        for (const size_t size : {8 * size_t{1}, mebibyte / 8}) {
            for (const topology::NodeId node : {0, 1}) {
                Simulation world(cabled("ring:5", slow), size + node);
                time_transfer(world, 0, 2, size);
                Cable& cable = world.cable(node, node + 1);
                cable.state = fault;
                EXPECT_LT(time_transfer(world, 0, 2, size), fault == State::silent ? 1000 : 100);
                world.run_until([&] { return time_transfer(world, 0, 2, 8) > 0 && !world.ranks[0]->troubles.empty(); });
                EXPECT_EQ(world.ranks[0]->troubles.front(),
                          fault == State::silent ? Trouble::silence : Trouble::no_carrier);
                cable.state = State::working;
                world.run_until([&] { return time_transfer(world, 0, 2, 8) > 0 && world.ranks[0]->paths_mended != 0; });
                const uint64_t before = cable.carried[0];
                time_transfer(world, 0, 2, size);
                EXPECT_GE(cable.carried[0] - before, size / 3);
            }
        }
    }
}

TEST(Failover, FindsADetourWhenEveryRegularPathHasFailed) {
    Simulation world(cabled("mesh:3x3", slow), 1);
    const auto paths = topology::Router(*world.job.fabric).disjoint_paths(0, 8);
    ASSERT_EQ(paths.size(), 2U);
    world.cable(0, paths[0][0].node).state = State::without_carrier;
    world.cable(paths[1][2].node, 8).state = State::without_carrier;
    EXPECT_LT(time_transfer(world, 0, 8, 8), 100);
    EXPECT_EQ(world.management.carried[0], 0U);
}

TEST(Failover, TakesTheManagementNetworkLastAndLeavesItAgain) {
    Simulation world(cabled("line:3", slow), 1);
    world.management.state = State::working;
    time_transfer(world, 0, 2, mebibyte);
    EXPECT_EQ(world.management.carried[0], 0U);
    world.relays[1].reset();
    time_transfer(world, 0, 2, mebibyte);
    EXPECT_GE(world.management.carried[0], mebibyte);
    world.start_relay(1);
    world.run_until([&] { return time_transfer(world, 0, 2, 8) > 0 && world.ranks[0]->paths_mended != 0; });
    time_transfer(world, 0, 2, mebibyte);
    EXPECT_LT(world.management.carried[0], 2 * mebibyte);
}

TEST(Failover, BothEndsReportAPartition) {
    for (const State fault : {State::without_carrier, State::silent}) {
        Simulation world(cabled("ring:4", slow), 1);
        time_transfer(world, 0, 2, 8);
        world.cable(1, 2).state = world.cable(2, 3).state = fault;
        world.ranks[0]->send(*world.ranks[2], 8);
        const std::string& sender = world.ranks[0]->peer(*world.ranks[2]).failure;
        const std::string& receiver = world.ranks[2]->peer(*world.ranks[0]).failure;
        EXPECT_LT(world.run_until([&] { return !sender.empty() && !receiver.empty(); }), 15s);
        EXPECT_TRUE(sender.starts_with("no path is left between h0 and h2")) << sender;
    }
}

TEST(Failover, NoticesADeadRankBehindARelay) {
    Simulation world(cabled("line:3", slow), 1);
    world.management.state = State::working;
    time_transfer(world, 0, 2, 8);
    const Rank::Peer& peer = world.ranks[2]->peer(*world.ranks[0]);
    world.ranks[0].reset();
    EXPECT_LT(world.run_until([&] { return !peer.failure.empty(); }), 3s);
}

// Runs a short exchange and its goodbye, with the fault just after the network's `fatal_write`th write. Returns
// whether it came to that.
bool survives(const std::function<void(Simulation&, Conduit&)>& fault, size_t fatal_write) {
    Simulation world(cabled("ring:5", 5 * slow), 1);
    size_t writes = 0;
    world.after_write = [&](Conduit& conduit) {
        if (++writes == fatal_write) fault(world, conduit);
    };
    send_a_mixture(world, 0, 2);
    send_a_mixture(world, 2, 0);
    const auto bury_relays = [&] {
        for (auto& relay : world.relays) {
            if (relay && relay->is_stopped) relay.reset();
        }
    };
    Rank::Peer& first = world.ranks[0]->peer(*world.ranks[2]);
    Rank::Peer& second = world.ranks[2]->peer(*world.ranks[0]);
    world.run_until([&] { return bury_relays(), first.received == 6 && second.received == 6; });
    first.stream->say_goodbye();
    world.run_until([&] { return bury_relays(), first.has_departed && second.has_departed; });
    EXPECT_EQ(first.failure + second.failure, "") << fatal_write;
    return writes >= fatal_write;
}

TEST(Failover, SurvivesAFaultAtEveryStep) {
    const std::vector<std::function<void(Simulation&, Conduit&)>> faults = {
        [](Simulation& /*world*/, Conduit& conduit) { conduit.reset(); },
        [](Simulation& /*world*/, Conduit& conduit) { conduit.cable->state = State::without_carrier; },
        [](Simulation& /*world*/, Conduit& conduit) { conduit.cable->state = State::silent; },
        [](Simulation& /*world*/, Conduit& conduit) {
            conduit.ends[conduit.ends[0].process->name.is_relay() ? 0 : 1].process->is_stopped = true;
        }};
    for (const auto& fault : faults) {
        size_t step = 1;
        while (survives(fault, step)) ++step;
        EXPECT_GT(step, 50U);
    }
}

TEST(Failover, SurvivesRandomFaultsAndRepairs) {
    for (uint64_t seed = 0; seed < 4; ++seed) {
        Simulation world(cabled(seed % 2 == 0 ? "2x3x2" : "ring:5", slow), seed);
        Random& random = world.random;
        const size_t hosts = world.ranks.size();
        world.management.state = State::working;
        for (auto& [port, cable] : world.cables) cable.delay = random.below(4) * 1ms;
        for (int round = 0; round < 60; ++round) {
            for (int message = 0; message < 6; ++message) {
                const size_t from = random.below(hosts);
                const size_t to = (from + 1 + random.below(hosts - 1)) % hosts;
                world.ranks[from]->send(*world.ranks[to], random.below(random.one_in(3) ? 300'000 : 2000));
            }
            world.run_for(random.below(random.one_in(10) ? 1000 : 10) * 1ms);
            const auto chosen = [&](auto& parts) {
                return std::next(parts.begin(), static_cast<ptrdiff_t>(random.below(parts.size())));
            };
            chosen(world.cables)->second.state =
                random.one_in(2) ? State::working : static_cast<State>(random.below(3));
            if (!world.conduits.empty()) chosen(world.conduits)->reset();
            const topology::NodeId node = random.below(hosts);
            if (!world.relays[node]) {
                world.start_relay(node);
            } else if (random.one_in(6)) {
                world.relays[node].reset();
            }
        }
        world.run_dry();
    }
}

}  // namespace
}  // namespace yuba::test

#include <deque>
#include <mutex>
#include <set>

#include "base/counters.h"
#include "endpoint/directory.h"
#include "transfers.h"

namespace yuba::test {
namespace {

using endpoint::Endpoint;
using endpoint::Status;
using endpoint::Threading;
using endpoint::Until;

constexpr size_t anyone = SIZE_MAX;
// Past every eager limit, and past what a ring or a frame holds.
constexpr size_t bulk = endpoint::credit_window + shm::first_lane_bytes + net::max_direct_payload + 1;

struct Route {
    size_t from;
    size_t to;
    uint64_t key = 0;
};

// What every endpoint promises, through shared memory and through TCP.
class Endpoints : public WithSockets, public testing::WithParamInterface<bool> {
protected:
    void open(size_t count, Threading threading = Threading::one_at_a_time) {
        ends.clear();
        addresses.clear();
        for (size_t index = 0; index < count; ++index) {
            addresses.push_back(ends.emplace_back(std::make_unique<Endpoint>(settings, threading))->address());
        }
    }

    void open_connected_pair() {
        open(2);
        expect_to_carry({0, 1}, 1);
        expect_to_carry({1, 0}, 1);
    }

    endpoint::Peer& peer(size_t of, size_t other) { return ends[of]->peer(addresses[other]); }
    endpoint::Pattern pattern(const Route& route) {
        return {.source = route.from == anyone ? nullptr : &peer(route.to, route.from), .key = route.key};
    }
    [[nodiscard]] size_t eager_limit() const {
        return GetParam() ? settings.local_eager_limit : settings.remote_eager_limit;
    }

    Outgoing& prepare_send(const Route& route, size_t size, Memory memory = Memory::one_block) {
        const std::scoped_lock lock(mutex_);
        Outgoing& send = sends_.emplace_back(random.bytes(size), memory);
        send.peer = &peer(route.from, route.to);
        send.envelope.key = route.key;
        return send;
    }
    Outgoing& start(size_t from, Outgoing& send) {
        if (ends[from]->send(send)) send.on_finished();
        return send;
    }
    Outgoing& send(const Route& route, size_t size, Until until = Until::reusable, Memory memory = Memory::one_block) {
        Outgoing& prepared = prepare_send(route, size, memory);
        prepared.until = until;
        return start(route.from, prepared);
    }

    Incoming& prepare_receive(const Route& route, size_t size, Memory memory = Memory::one_block) {
        const std::scoped_lock lock(mutex_);
        Incoming& receive = receives_.emplace_back(Bytes(size), memory);
        receive.pattern = pattern(route);
        return receive;
    }
    Incoming& start(size_t to, Incoming& receive) {
        if (ends[to]->receive(receive)) receive.on_finished();
        return receive;
    }
    Incoming& receive(const Route& route, size_t size, Memory memory = Memory::one_block) {
        return start(route.to, prepare_receive(route, size, memory));
    }

    template <typename Condition>
    void progress_until(const char* what, Condition holds) {
        await(what, [&] {
            for (const auto& end : ends) {
                if (end) end->progress();
            }
            return holds();
        });
    }
    template <typename Operation>
    Status outcome(const Transfer<Operation>& transfer) {
        progress_until("a transfer", [&] { return transfer.finished.load(); });
        return transfer.status;
    }
    // The other endpoints' applications stay away.
    template <typename Operation>
    Status outcome_alone(size_t end, const Transfer<Operation>& transfer) {
        await("a transfer", [&] { return ends[end]->progress(), transfer.finished.load(); });
        return transfer.status;
    }
    void await_arrival(const Route& route) {
        progress_until("a message", [&] { return ends[route.to]->probe(pattern(route)).has_value(); });
    }

    void expect_pair(const Outgoing& sent, const Incoming& received) {
        const size_t size = std::min(sent.bytes.size(), received.bytes.size());
        SCOPED_TRACE(fmt::format("{} bytes into {}", sent.bytes.size(), received.bytes.size()));
        EXPECT_EQ(outcome(sent), Status::ok);
        EXPECT_EQ(outcome(received), size < sent.bytes.size() ? Status::truncated : Status::ok);
        EXPECT_EQ(received.arrival.size, sent.bytes.size());
        EXPECT_EQ(received.arrival.envelope.key, sent.envelope.key);
        EXPECT_EQ(received.received(), size);
        Bytes expected = sent.bytes;
        expected.resize(received.bytes.size());
        EXPECT_TRUE(expected.empty() || std::memcmp(received.bytes.data(), expected.data(), expected.size()) == 0);
    }
    void expect_to_carry(const Route& route, size_t size) {
        const Incoming& received = receive(route, size);
        expect_pair(send(route, size), received);
    }

    // Once with the receive first, and once with the message first.
    void expect_in_both_orders(size_t size, size_t room, Memory source, Memory target) {
        const Incoming& early = receive({0, 1}, room, target);
        expect_pair(send({0, 1}, size, Until::reusable, source), early);
        const Outgoing& unexpected = send({0, 1}, size, Until::reusable, source);
        await_arrival({0, 1});
        expect_pair(unexpected, receive({0, 1}, room, target));
        sends_.clear();
        receives_.clear();
    }

    void close(size_t end) {
        ends[end]->close();
        ends[end].reset();
    }

private:
    // Ahead of the endpoints, which must go first.
    std::mutex mutex_;
    std::deque<Outgoing> sends_;
    std::deque<Incoming> receives_;

protected:
    Settings settings = settings_with({{"shared_memory", GetParam() ? "on" : "off"}});
    Random random{1};
    std::vector<link::Address> addresses;
    std::vector<std::unique_ptr<Endpoint>> ends;
};

INSTANTIATE_TEST_SUITE_P(Over, Endpoints, testing::Bool(),
                         [](const auto& info) { return info.param ? "SharedMemory" : "Tcp"; });

TEST_P(Endpoints, UseTheLinkThatTheSettingNames) {
    const char* counter = GetParam() ? "shm_messages" : "tcp_messages";
    const int64_t before = yuba_counter(counter);
    open_connected_pair();
    EXPECT_EQ(yuba_counter(counter) - before, 2);
    EXPECT_EQ(Endpoint::is_local(peer(0, 1)), GetParam());
}

TEST_P(Endpoints, CarrySizesAroundEveryThreshold) {
    open(2);
    std::set<size_t> thresholds = {shm::Slot::inline_size, shm::max_piece,          shm::ring_bytes,
                                   eager_limit(),          net::max_direct_payload, net::max_frame_payload};
    for (size_t power = 1; power <= net::max_direct_payload; power *= 2) thresholds.insert(power);
    for (const size_t threshold : thresholds) {
        for (const size_t size : {threshold - 1, threshold, threshold + 1}) {
            expect_in_both_orders(size, size, Memory::one_block, Memory::one_block);
        }
    }
}

TEST_P(Endpoints, StreamScatteredBuffers) {
    open(2);
    for (const size_t size : {size_t{0}, size_t{7}, eager_limit(), eager_limit() + 1, bulk}) {
        expect_in_both_orders(size, size, Memory::scattered, Memory::one_block);
        expect_in_both_orders(size, size + 3, Memory::one_block, Memory::scattered);
    }
}

TEST_P(Endpoints, TruncateAndGoOn) {
    open(2);
    for (const size_t size : {size_t{9}, eager_limit(), eager_limit() + 1}) {
        for (const size_t room : {size_t{0}, size_t{1}, size / 2, size - 1, size + 1}) {
            for (const Memory memory : {Memory::one_block, Memory::scattered}) {
                expect_in_both_orders(size, room, memory, memory);
            }
        }
    }
}

TEST_P(Endpoints, SendToThemselves) {
    open(1);
    for (const size_t size : {size_t{0}, eager_limit(), bulk}) expect_to_carry({0, 0}, size);
}

TEST_P(Endpoints, KeepSpacesApartAndPassTheEnvelopeOn) {
    open(2);
    const Incoming& tagged = receive({anyone, 1, 5}, 8);
    Outgoing& sent = prepare_send({0, 1}, 8);
    sent.envelope = {.key = 5, .data = UINT32_MAX, .has_data = true, .space = endpoint::Space::untagged};
    Incoming& untagged = prepare_receive({anyone, 1}, 8);
    untagged.pattern.space = endpoint::Space::untagged;
    untagged.pattern.ignore = UINT64_MAX;
    expect_pair(start(0, sent), start(1, untagged));
    EXPECT_EQ(untagged.arrival.source, &peer(1, 0));
    EXPECT_EQ(untagged.arrival.envelope.data, UINT32_MAX);
    EXPECT_TRUE(untagged.arrival.envelope.has_data);
    expect_pair(send({0, 1, 5}, 8), tagged);
    EXPECT_FALSE(tagged.arrival.envelope.has_data);
}

TEST_P(Endpoints, TrySendTakesOnlySmallMessages) {
    open_connected_pair();
    const Bytes bytes = random.bytes(eager_limit() + 1);
    EXPECT_FALSE(ends[0]->try_send(peer(0, 1), {}, bytes));
    progress_until("room", [&] { return ends[0]->try_send(peer(0, 1), {}, std::span(bytes).first(20)); });
    const Incoming& received = receive({0, 1}, 20);
    EXPECT_EQ(outcome(received), Status::ok);
    EXPECT_EQ(received.bytes, Bytes(bytes.begin(), bytes.begin() + 20));
}

TEST_P(Endpoints, FinishASendWhenItsModeSays) {
    open(2);
    // There must be credit for two at a time.
    for (const size_t size : {size_t{0}, size_t{8}, eager_limit() / 2 + 1}) {
        const Outgoing& matched = send({0, 1, 1}, size, Until::matched);
        for (const Until until : {Until::reusable, Until::delivered}) {
            const Outgoing& unmatched = send({0, 1, 2}, size, until);
            EXPECT_EQ(outcome(unmatched), Status::ok);
            expect_pair(unmatched, receive({0, 1, 2}, size));
        }
        expect_to_carry({1, 0}, 1);
        EXPECT_FALSE(matched.finished);
        expect_pair(matched, receive({0, 1, 1}, size));

        const Incoming& posted = receive({0, 1}, size);
        expect_pair(send({0, 1}, size, Until::matched), posted);
    }
}

// No connection is open yet, so the bytes cannot have left at once.
TEST_P(Endpoints, ReadNothingOfALongEagerSendThatHasFinished) {
    open(2);
    Outgoing& sent = send({0, 1}, eager_limit());
    const Bytes original = sent.bytes;
    EXPECT_EQ(outcome(sent), Status::ok);
    std::ranges::fill(sent.bytes, std::byte{});
    const Incoming& received = receive({0, 1}, eager_limit());
    EXPECT_EQ(outcome(received), Status::ok);
    EXPECT_TRUE(received.bytes == original);
}

TEST_P(Endpoints, HideAClaimedMessageFromOtherReceives) {
    open(2);
    for (const size_t size : {size_t{8}, eager_limit(), bulk}) {
        const Outgoing& first = send({0, 1}, size, Until::matched);
        await_arrival({0, 1});
        const endpoint::Claim claim = ends[1]->claim(pattern({anyone, 1})).value_or(endpoint::Claim{});
        ASSERT_EQ(claim.arrival.size, size);
        EXPECT_FALSE(ends[1]->probe(pattern({0, 1})));
        expect_to_carry({0, 1}, 3);
        Incoming& claimed = prepare_receive({0, 1}, size, Memory::scattered);
        if (ends[1]->receive(*claim.message, claimed)) claimed.on_finished();
        expect_pair(first, claimed);
    }
}

TEST_P(Endpoints, CancelOnlyUnmatchedReceives) {
    open(2);
    Incoming& unmatched = receive({anyone, 1}, 8);
    ends[1]->cancel(unmatched);
    EXPECT_EQ(outcome(unmatched), Status::cancelled);
    const Outgoing& sent = send({0, 1}, bulk);
    await_arrival({0, 1});
    Incoming& matched = receive({0, 1}, bulk);
    ends[1]->cancel(matched);
    expect_pair(sent, matched);
}

TEST_P(Endpoints, BoundUnwantedMessagesYetPassTheWantedOne) {
    open(2);
    constexpr size_t size = 4000;
    // The second flood shows that the credit came back.
    for (int flood = 0; flood < 2; ++flood) {
        std::vector<const Outgoing*> unwanted(2 * endpoint::credit_window / size);
        for (const Outgoing*& sent : unwanted) sent = &send({0, 1, 1}, size);
        expect_to_carry({0, 1, 2}, size);
        const size_t held = size * std::ranges::count_if(unwanted, [](auto* sent) { return sent->finished.load(); });
        EXPECT_LE(held, endpoint::credit_window);
        EXPECT_GE(held, endpoint::credit_window / 2);
        for (const Outgoing* sent : unwanted) expect_pair(*sent, receive({0, 1, 1}, size));
        expect_to_carry({1, 0}, 1);
    }
}

TEST_P(Endpoints, GiveCreditBackInTimeWithOrWithoutReplies) {
    open_connected_pair();
    const int64_t announced = yuba_counter("rendezvous_messages");
    for (const bool replies : {false, true}) {
        for (size_t sent = 0; sent < 3 * endpoint::credit_window; sent += eager_limit()) {
            const Incoming& received = receive({0, 1}, eager_limit());
            expect_pair(send({0, 1}, eager_limit(), Until::delivered), received);
            if (replies) expect_to_carry({1, 0}, 1);
        }
    }
    EXPECT_EQ(yuba_counter("rendezvous_messages"), announced);
}

TEST_P(Endpoints, KeepOrderWhenAllCallEachOtherAtOnce) {
    for (int attempt = 0; attempt < 5; ++attempt) {
        constexpr size_t count = 4;
        open(count);
        std::vector<std::pair<Route, const Outgoing*>> sent;
        for (size_t index = 0; index < 4 * count * count; ++index) {
            const Route route{index % count, index / count % count};
            sent.emplace_back(route, &send(route, random.below(random.one_in(8) ? 2 * eager_limit() : 100)));
        }
        for (const auto& [route, message] : sent) expect_pair(*message, receive(route, message->bytes.size()));
    }
}

TEST_P(Endpoints, SeeAnUnattendedSendThrough) {
    open(2);
    Outgoing& sent = prepare_send({0, 1}, bulk);
    sent.unattended = true;
    start(0, sent);
    const Incoming& received = receive({0, 1}, bulk);
    EXPECT_EQ(outcome_alone(1, received), Status::ok);
    expect_pair(sent, received);
}

TEST_P(Endpoints, SendWhatIsQueuedWhileTheSenderIsAway) {
    open(2);
    // The first burst waits for the connection, and between hosts the others are gathered.
    for (int burst = 0; burst < 10; ++burst) {
        std::array<Outgoing*, 8> sent{};
        for (Outgoing*& one : sent) one = &prepare_send({0, 1}, 16);
        for (Outgoing* one : sent) start(0, *one);
        for (const Outgoing* one : sent) {
            const Incoming& received = receive({0, 1}, 16);
            EXPECT_EQ(outcome_alone(1, received), Status::ok);
            EXPECT_EQ(received.bytes, one->bytes);
        }
    }
}

TEST_P(Endpoints, DeliverWhatIsPendingBeforeTheyClose) {
    open(2);
    std::vector<std::pair<const Outgoing*, const Incoming*>> pairs;
    for (const size_t size : {size_t{1}, bulk, eager_limit(), size_t{0}}) {
        pairs.emplace_back(&send({0, 1}, size), &receive({0, 1}, size));
    }
    const Incoming& hopeless = receive({1, 0}, 1);
    {
        const std::jthread closer([&] { close(0); });
        for (const auto& pair : pairs) outcome_alone(1, *pair.second);
    }
    for (const auto& [sent, received] : pairs) expect_pair(*sent, *received);
    EXPECT_EQ(outcome(hopeless), Status::cancelled);
}

TEST_P(Endpoints, CloseTogetherWithMessagesThatNobodyWants) {
    open_connected_pair();
    const std::array sent = {&send({0, 1}, bulk), &send({1, 0}, bulk), &send({0, 1}, 1, Until::matched)};
    on_threads(2, [&](size_t end) { ends[end]->close(); });
    for (const Outgoing* one : sent) {
        EXPECT_TRUE(one->finished);
        EXPECT_NE(one->status, Status::cancelled) << "closing ran into its timeout";
    }
}

TEST_P(Endpoints, KeepTheMessagesOfAPeerThatHasClosed) {
    open(3);
    const Incoming& from_anyone = receive({anyone, 1, 9}, 1);
    const Incoming& hopeless = receive({0, 1, 8}, 1);
    const Outgoing& sent = send({0, 1}, 100);
    close(0);
    EXPECT_EQ(outcome(hopeless), Status::peer_lost);
    expect_pair(sent, receive({0, 1}, 100));
    EXPECT_EQ(outcome(send({1, 0}, 1)), Status::peer_lost);
    expect_pair(send({2, 1, 9}, 1), from_anyone);
}

TEST_P(Endpoints, FailWhatAwaitsAPeerThatHasDied) {
    open(3);
    expect_to_carry({0, 1}, 1);
    send({0, 1, 1}, bulk);
    await_arrival({0, 1, 1});
    const Outgoing& unmatched = send({1, 0}, bulk);
    const std::array waiting = {&receive({0, 1}, 1), &receive({anyone, 1}, 1)};
    ends[0].reset();
    EXPECT_EQ(outcome(unmatched), Status::peer_lost);
    for (const Incoming* one : waiting) EXPECT_EQ(outcome(*one), Status::peer_lost);
    EXPECT_EQ(outcome(receive({0, 1, 1}, bulk)), Status::peer_lost);
    EXPECT_TRUE(ends[1]->is_lost(peer(1, 0)));
    expect_to_carry({2, 1}, 1);
}

TEST_P(Endpoints, FailWhatAwaitsAPeerThatWasNeverReached) {
    settings.peer_timeout = std::chrono::seconds(2);
    open(3);
    ends[0].reset();
    EXPECT_EQ(outcome(send({1, 0}, 1, Until::delivered)), Status::peer_lost);
    EXPECT_EQ(outcome(receive({0, 2}, 1)), Status::peer_lost);
}

TEST_P(Endpoints, SpareOtherReceivesWhenAStrangerCloses) {
    settings.peer_timeout = std::chrono::seconds(2);
    open(3);
    const Incoming& from_anyone = receive({anyone, 1, 9}, 1);
    ends[1]->cancel(receive({0, 1}, 1));
    close(0);
    progress_until("the loss", [&] { return ends[1]->is_lost(peer(1, 0)); });
    expect_pair(send({2, 1, 9}, 1), from_anyone);
}

TEST_P(Endpoints, ServeConcurrentThreads) {
    open(2, Threading::concurrent);
    on_threads(4, [&](size_t thread) {
        Random sizes(thread);
        for (size_t round = 0; round < 60; ++round) {
            expect_to_carry({round % 2, 1 - round % 2, thread}, sizes.below(sizes.one_in(8) ? 2 * eager_limit() : 200));
        }
    });
}

class RemoteEndpoints : public Endpoints {};

INSTANTIATE_TEST_SUITE_P(Over, RemoteEndpoints, testing::Values(false), [](const auto& /*info*/) { return "Tcp"; });

TEST_P(RemoteEndpoints, MoveBulkWhileEitherApplicationIsAway) {
    open(2);
    for (const size_t present : {0, 1, 0, 1}) {
        const Incoming& received = receive({0, 1}, 3 * bulk);
        const Outgoing& sent = send({0, 1}, 3 * bulk);
        EXPECT_EQ(present == 0 ? outcome_alone(0, sent) : outcome_alone(1, received), Status::ok);
        expect_pair(sent, received);
    }
}

// Behind a firewall, the peer may be unable to make the call itself.
TEST_P(RemoteEndpoints, CallAPeerThatIsOnlyProbedFor) {
    open(2);
    const int64_t connections = yuba_counter("tcp_connections");
    EXPECT_FALSE(ends[1]->probe(pattern({0, 1})));
    progress_until("a call", [&] { return yuba_counter("tcp_connections") > connections; });
}

TEST_P(RemoteEndpoints, LoseNothingWhenConnectionsBreak) {
    open_connected_pair();
    const int64_t connections = yuba_counter("tcp_connections");
    for (size_t round = 0; round < 20; ++round) {
        const size_t size = random.below(round % 2 == 0 ? bulk : eager_limit());
        const std::array received = {&receive({0, 1}, size), &receive({1, 0}, size)};
        const std::array sent = {&send({0, 1}, size, Until::delivered), &send({1, 0}, size, Until::matched)};
        for (size_t polls = random.below(8); polls != 0; --polls) ends[polls % 2]->progress();
        cut_connections(addresses);
        for (const size_t way : {0, 1}) expect_pair(*sent[way], *received[way]);
    }
    progress_until("a new connection", [&] { return yuba_counter("tcp_connections") > connections; });
}

}  // namespace
}  // namespace yuba::test

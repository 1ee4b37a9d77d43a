#include <deque>
#include <list>
#include <numeric>

#include "collective/channel.h"
#include "schedule/host_levels.h"
#include "support.h"

namespace yuba::test {
namespace {

using collective::Board;
using collective::Card;
using collective::Channel;
using collective::Progress;
using schedule::Collective;

// Buffers nothing: a send finishes only when its receive takes the bytes from where they lie.
class MemoryMessenger final : public collective::Messenger {
public:
    struct Posted {
        std::span<std::byte> bytes;
        State state = State::pending;
    };
    struct Line {
        std::deque<Posted*> sends;
        std::deque<Posted*> receives;
    };
    struct Exchange {
        std::map<std::tuple<int, int, int>, Line> lines;
        std::list<Posted> posted;
        size_t messages = 0;
    };

    MemoryMessenger(Exchange& exchange, int rank) : exchange_(exchange), rank_(rank) {}

    Ticket start_send(int rank, int tag, std::span<const std::byte> bytes, bool /*is_frugal*/) override {
        ++exchange_.messages;
        return post({rank_, rank, tag}, &Line::sends, {const_cast<std::byte*>(bytes.data()), bytes.size()});
    }
    Ticket start_receive(int rank, int tag, std::span<std::byte> room) override {
        return post({rank, rank_, tag}, &Line::receives, room);
    }
    State reap(Ticket ticket) override { return static_cast<Posted*>(ticket)->state; }
    void cancel_receive(Ticket ticket) override { static_cast<Posted*>(ticket)->state = State::lost; }

private:
    Posted* post(std::tuple<int, int, int> key, std::deque<Posted*> Line::*side, std::span<std::byte> bytes) {
        Line& line = exchange_.lines[key];
        Posted* posted = (line.*side).emplace_back(&exchange_.posted.emplace_back(Posted{bytes}));
        if (line.sends.empty() || line.receives.empty()) return posted;
        Posted& send = *line.sends.front();
        Posted& receive = *line.receives.front();
        EXPECT_EQ(send.bytes.size(), receive.bytes.size());
        std::copy_n(send.bytes.begin(), std::min(send.bytes.size(), receive.bytes.size()), receive.bytes.begin());
        send.state = receive.state = State::finished;
        line.sends.pop_front();
        line.receives.pop_front();
        return posted;
    }

    Exchange& exchange_;
    int rank_;
};

struct Ranks {
    MemoryMessenger::Exchange exchange;
    std::deque<MemoryMessenger> messengers;
    std::deque<Channel> channels;
};

using Addends = std::vector<uint32_t>;

// One rank's part in one collective on 32-bit numbers.
struct Part {
    Part(Collective collective, Addends values, size_t result_count, Number number = Number::uint32)
        : input(std::move(values)), output(result_count) {
        const size_t bytes = std::min(input.size(), result_count) * sizeof(uint32_t);
        job = {{.collective = collective, .bytes = bytes, .element_size = sizeof(uint32_t), .stride = bytes},
               reinterpret_cast<const std::byte*>(input.data()),
               reinterpret_cast<std::byte*>(output.data()),
               {find_kernel(Operator::sum, number)}};
    }

    bool has_ended(Channel& channel) {
        if (progress < Progress::finished)
            progress = std::exchange(started, true) ? channel.advance() : channel.start(job);
        return progress >= Progress::finished;
    }

    Addends input;
    Addends output;
    collective::Job job;
    bool started = false;
    Progress progress = Progress::none;
};

constexpr size_t beside_stamp = schedule::stamp_line_capacity / sizeof(uint32_t);
constexpr size_t in_notice = schedule::notice_capacity / sizeof(uint32_t);
constexpr size_t one_piece = schedule::piece_capacity / sizeof(uint32_t);

// Many ranks on one thread, which take turns at random.
class Collectives : public WithSockets {
protected:
    struct TestCall {
        Ranks* on;
        Collective collective;
        size_t count;
        int root = 0;
    };

    // `hosts` has a letter for each rank.
    Ranks& form(const std::string& hosts) {
        while (pools.size() < hosts.size()) pools.emplace_back(settings);
        std::vector<Card> cards;
        for (size_t rank = 0; rank < hosts.size(); ++rank) {
            cards.push_back(Card::draw(pools[rank]));
            cards.back().locality = {static_cast<uint16_t>(random.below(2)), static_cast<uint16_t>(random.below(2))};
        }
        Ranks& formed = communicators.emplace_back();
        for (int rank = 0; rank < std::ssize(hosts); ++rank) {
            // A rank's own host keeps its true identity, so that its mates can be called.
            std::vector<Card> seen = cards;
            for (size_t other = 0; other < hosts.size(); ++other) seen[other].board.host += hosts[other] - hosts[rank];
            formed.channels.emplace_back(std::make_shared<collective::Group>(pools[rank], settings, seen, rank),
                                         formed.messengers.emplace_back(formed.exchange, rank), 0);
        }
        return formed;
    }

    // Each rank goes on to its next call as soon as it can, so that fast ranks run ahead of slow ones.
    void expect_results(const std::vector<TestCall>& calls) {
        const size_t ranks = calls.front().on->channels.size();
        std::vector<std::unique_ptr<Part>> parts(ranks);
        std::vector<size_t> done(ranks);
        const auto take_turn = [&](size_t rank) {
            const TestCall& call = calls[done[rank]];
            if (!parts[rank]) parts[rank] = part_in(call, rank, done[rank]);
            if (!parts[rank]->has_ended(call.on->channels[rank])) return;
            EXPECT_EQ(parts[rank]->progress, Progress::finished);
            EXPECT_TRUE(parts[rank]->output == result_of(call, rank, done[rank]))
                << "collective " << int(call.collective) << " of " << call.count << " at rank " << rank;
            parts[rank].reset();
            ++done[rank];
        };
        await("the collectives", [&] {
            for (int turn = 0; turn < 64; ++turn) {
                if (const size_t rank = random.below(ranks); done[rank] < calls.size()) take_turn(rank);
            }
            return std::ranges::min(done) == calls.size();
        });
    }

    void expect_short_and_long_results(Ranks& on) {
        std::vector<TestCall> calls;
        for (const size_t count :
             {size_t{1}, beside_stamp, in_notice + 1, beside_stamp + 1, in_notice, 2 * one_piece + 5}) {
            for (const Collective collective : {Collective::allreduce, Collective::broadcast, Collective::allgather})
                calls.push_back({&on, collective, count, static_cast<int>(random.below(on.channels.size()))});
        }
        expect_results(calls);
    }

    // Gives every part many turns, and returns how many have ended. Part i is rank first_rank + i's.
    static size_t run(Ranks& on, std::deque<Part>& parts, size_t first_rank = 0) {
        size_t ended = 0;
        for (int turn = 0; turn < 100; ++turn) {
            ended = 0;
            for (size_t index = 0; index < parts.size(); ++index)
                ended += parts[index].has_ended(on.channels[(first_rank + index) % on.channels.size()]);
        }
        return ended;
    }

    Ranks& form_teams(const std::string& hosts) {
        Ranks& on = form(hosts);
        expect_results({{&on, Collective::allreduce, 1}});
        return on;
    }

    Addends sum_of_fractions(Ranks& on, size_t count) {
        Random fractions(2);
        std::deque<Part> parts;
        for (size_t rank = 0; rank < on.channels.size(); ++rank) {
            Addends values(count);
            for (uint32_t& value : values) value = std::bit_cast<uint32_t>(1 / float(1 + fractions.below(1000)));
            parts.emplace_back(Collective::allreduce, values, count, Number::float32);
        }
        await("the sum", [&] { return run(on, parts) == parts.size(); });
        for (const Part& part : parts) EXPECT_TRUE(part.output == parts.front().output);
        return parts.front().output;
    }

    Settings settings = settings_with();
    Random random{1};
    std::deque<collective::Pool> pools;
    std::list<Ranks> communicators;

private:
    static uint32_t weight(size_t rank) { return (rank + 1) * (rank + 1) * 2654435761U + 1; }
    static Addends multiples(uint32_t factor, uint32_t salt, size_t count) {
        Addends values(count);
        for (size_t index = 0; index < count; ++index) values[index] = factor * (index + 1 + salt * 7919);
        return values;
    }

    static std::unique_ptr<Part> part_in(const TestCall& call, size_t rank, uint32_t salt) {
        const size_t blocks = call.collective == Collective::allgather ? call.on->channels.size() : 1;
        auto part =
            std::make_unique<Part>(call.collective, multiples(weight(rank), salt, call.count), blocks * call.count);
        part->job.call.root = call.root;
        return part;
    }

    static Addends result_of(const TestCall& call, size_t rank, uint32_t salt) {
        if (call.collective == Collective::broadcast)
            return multiples(rank == size_t(call.root) ? 0 : weight(call.root), salt, call.count);
        uint32_t total = 0;
        Addends all;
        for (size_t other = 0; other < call.on->channels.size(); ++other) {
            total += weight(other);
            if (call.collective == Collective::allgather)
                std::ranges::copy(multiples(weight(other), salt, call.count), std::back_inserter(all));
        }
        return call.collective == Collective::allgather ? all : multiples(total, salt, call.count);
    }
};

const std::vector<std::string> layouts = {"a",     "aa",      "aaa",         "ab",         "abab",
                                          "abcde", "aabcccb", "aaaaaaaaaaa", "baaaaaaaaac"};

TEST_F(Collectives, RunOnEveryLayout) {
    for (const std::string& hosts : layouts) {
        SCOPED_TRACE(hosts);
        expect_short_and_long_results(form(hosts));
    }
}

TEST_F(Collectives, SendNoMessagesInsideAHost) {
    Ranks& on = form_teams("aaaaaaaaa");
    const size_t introductions = on.exchange.messages;
    expect_short_and_long_results(on);
    EXPECT_EQ(on.exchange.messages, introductions);
}

TEST_F(Collectives, RunLongCallsInPasses) {
    Ranks& on = form("aa");
    expect_results({{&on, Collective::allreduce, (size_t{1} << 20) + 3}, {&on, Collective::allgather, (1 << 19) + 3}});
}

TEST_F(Collectives, LetARootRunAheadByNoMoreThanItsSlots) {
    Ranks& on = form_teams("aa");
    size_t ended = 0;
    std::deque<Part> parts;
    while (parts.emplace_back(Collective::broadcast, Addends{7}, 1).has_ended(on.channels[0])) ++ended;
    EXPECT_EQ(ended, schedule::round_slots);
}

TEST_F(Collectives, LetARootThatRunsAheadSpoilNoUnreadRound) {
    Ranks& on = form_teams("aaaaa");
    expect_results(std::vector<TestCall>(300, {&on, Collective::broadcast, 1000}));
}

TEST_F(Collectives, LetNobodyLeaveABarrierBeforeTheLastHasEntered) {
    for (const std::string& hosts : layouts) {
        Ranks& on = form_teams(hosts);
        for (size_t last = 0; last < hosts.size(); ++last) {
            std::deque<Part> parts;
            for (size_t entered = 1; entered <= hosts.size(); ++entered) {
                parts.emplace_back(Collective::barrier, Addends{}, 0);
                ASSERT_EQ(run(on, parts, last + 1), entered == hosts.size() ? entered : 0) << hosts << ", " << last;
            }
        }
    }
}

TEST_F(Collectives, ShareFewStagesAmongManyCommunicators) {
    std::vector<Ranks*> many(Board::stage_count + 2);
    for (size_t index = 0; index < many.size(); ++index) many[index] = &form(index % 2 == 0 ? "aaaa" : "aabb");
    std::vector<TestCall> calls(100);
    for (TestCall& call : calls) {
        call = {many[random.below(many.size())], random.one_in(4) ? Collective::allreduce : Collective::broadcast,
                1 + random.below(one_piece)};
    }
    expect_results(calls);
}

TEST_F(Collectives, GoOnWhileUnreadBroadcastsHoldEveryStage) {
    for (size_t stage = 0; stage < Board::stage_count; ++stage)
        ASSERT_TRUE(Part(Collective::broadcast, Addends(1000), 1000).has_ended(form_teams("aa").channels[0]));
    for (const char* hosts : {"aaa", "aab", "baa"}) expect_short_and_long_results(form(hosts));
}

TEST_F(Collectives, GiveTheSameBitsWhenOneRankHasNoDeskLeft) {
    const auto form_alike = [&]() -> Ranks& {
        random = Random(3);
        return form_teams("aaaaabb");
    };
    const Addends with_desks = sum_of_fractions(form_alike(), one_piece);
    for (size_t desk = 0; desk < Board::desk_count; ++desk) form_teams("aa");
    Ranks& crowded = form_alike();
    EXPECT_TRUE(sum_of_fractions(crowded, one_piece) == with_desks);
    expect_short_and_long_results(crowded);

    Ranks& deskless = form_teams("aa");
    const size_t before = deskless.exchange.messages;
    expect_results({{&deskless, Collective::allreduce, 1}});
    EXPECT_EQ(deskless.exchange.messages, before + 2);
}

TEST_F(Collectives, ReuseTheDesksOfFreedCommunicators) {
    for (size_t index = 0; index < 2 * Board::desk_count; ++index) {
        Ranks& on = form_teams("aaa");
        const size_t introductions = on.exchange.messages;
        expect_results({{&on, Collective::broadcast, 1 + index, 1}, {&on, Collective::allreduce, in_notice + index}});
        ASSERT_EQ(on.exchange.messages, introductions);
        communicators.clear();
    }
}

TEST_F(Collectives, NameTheMemberThatFailed) {
    Ranks& on = form_teams("aaa");
    const auto failure_of = [&](int rank) {
        return error_of([&] { std::rethrow_exception(on.channels[rank].failure()); });
    };
    Part root(Collective::broadcast, Addends(2), 2);
    Part too_long(Collective::broadcast, Addends(3), 3);
    ASSERT_TRUE(root.has_ended(on.channels[0]) && too_long.has_ended(on.channels[2]));
    EXPECT_EQ(too_long.progress, Progress::failed);
    EXPECT_EQ(failure_of(2), "rank 0 has another length for the data than this rank");

    Part barrier(Collective::barrier, {}, 0);
    EXPECT_FALSE(barrier.has_ended(on.channels[0]));
    await("the failure", [&] { return barrier.has_ended(on.channels[0]); });
    EXPECT_TRUE(failure_of(0).starts_with("lost rank 2"));
    EXPECT_EQ(on.channels[0].start(root.job), Progress::failed);
}

TEST(HostLevels, LeaveEachCacheAndNumaNodeOnlyOnce) {
    constexpr int caches = 16;
    constexpr int numa_nodes = 4;
    std::vector<host::Locality> places;
    for (uint16_t member = 0; member < 128; ++member)
        places.push_back({static_cast<uint16_t>(member % numa_nodes), static_cast<uint16_t>(member % caches)});
    for (const int root : {0, 77}) {
        int links = 0;
        int between_caches = 0;
        int between_numa_nodes = 0;
        for (int member = 0; member < std::ssize(places); ++member) {
            for (const schedule::Level& level : schedule::make_host_levels(places, member, root)) {
                EXPECT_LE(level.widest, schedule::max_circle);
                if (level.circle.empty() || level.speaker == member) continue;
                EXPECT_NE(member, root);
                ++links;
                between_caches += places[level.speaker].cache != places[member].cache;
                between_numa_nodes += places[level.speaker].numa_node != places[member].numa_node;
            }
        }
        EXPECT_EQ(links, 127);
        EXPECT_EQ(between_caches, caches - 1);
        EXPECT_EQ(between_numa_nodes, numa_nodes - 1);
    }
}

}  // namespace
}  // namespace yuba::test

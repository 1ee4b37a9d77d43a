#include <deque>
#include <list>
#include <numeric>

#include "collective/allreduce.h"
#include "support.h"

namespace yuba::test {
namespace {

using collective::Allreduce;
using collective::Board;
using collective::Card;
using collective::Group;
using collective::Notice;
using collective::Stage;

// Buffers nothing: a send finishes only when its receive takes the bytes from where they lie.
class MemoryMessenger final : public collective::Messenger {
public:
    MemoryMessenger(std::deque<MemoryMessenger>& all, int rank) : all_(all), rank_(rank) {}

    void start_send(int rank, std::span<const std::byte> bytes) override {
        EXPECT_EQ(std::exchange(to_, rank), nobody);
        bytes_ = bytes;
    }
    void start_receive(int rank, std::span<std::byte> room) override {
        EXPECT_EQ(std::exchange(from_, rank), nobody);
        room_ = room;
    }
    bool is_idle() override {
        if (from_ != nobody && all_[from_].to_ == rank_) {
            MemoryMessenger& sender = all_[from_];
            if (sender.bytes_.size() != room_.size()) throw Error("a message does not fit its receive");
            if (!room_.empty()) std::memcpy(room_.data(), sender.bytes_.data(), room_.size());
            sender.to_ = from_ = nobody;
        }
        return to_ == nobody && from_ == nobody;
    }

private:
    static constexpr int nobody = -1;

    std::deque<MemoryMessenger>& all_;
    int rank_;
    int to_ = nobody;
    int from_ = nobody;
    std::span<const std::byte> bytes_;
    std::span<std::byte> room_;
};

struct Communicator {
    std::deque<MemoryMessenger> messengers;
    std::deque<Group> groups;
};

// One rank's part in one sum of 32-bit numbers.
struct Part {
    Part(Group& group, const std::vector<uint32_t>& values, bool in_place, Number number)
        : input(values),
          output(in_place ? values : std::vector<uint32_t>(values.size())),
          allreduce(group, {reinterpret_cast<const std::byte*>(in_place ? output.data() : input.data()),
                            reinterpret_cast<std::byte*>(output.data()), values.size() * sizeof(uint32_t),
                            find_kernel(Operator::sum, number)}) {}

    std::vector<uint32_t> input;
    std::vector<uint32_t> output;
    Allreduce allreduce;
};

constexpr size_t longest_short = Notice::capacity / sizeof(uint32_t);
constexpr size_t one_piece = Stage::piece_capacity / sizeof(uint32_t);

// Many ranks on one thread, which take turns at random.
class Collectives : public WithSockets {
protected:
    // `hosts` has a letter for each rank.
    Communicator& form(const std::string& hosts, GateChoice gates = GateChoice::automatic) {
        settings.gates = gates;
        while (pools.size() < hosts.size()) pools.emplace_back(settings);
        std::vector<Card> cards;
        for (size_t rank = 0; rank < hosts.size(); ++rank) {
            cards.push_back(Card::draw(pools[rank], settings));
            cards.back().locality = {static_cast<uint16_t>(random.below(2)), static_cast<uint16_t>(random.below(2))};
        }
        Communicator& formed = communicators.emplace_back();
        for (int rank = 0; rank < std::ssize(hosts); ++rank) {
            // A rank's own host keeps its true identity, so that its mates can be called.
            std::vector<Card> seen = cards;
            for (size_t other = 0; other < hosts.size(); ++other) seen[other].board.host += hosts[other] - hosts[rank];
            formed.groups.emplace_back(pools[rank], formed.messengers.emplace_back(formed.messengers, rank), seen,
                                       rank);
        }
        for (Group& group : formed.groups) await("the team", [&] { return group.assemble(); });
        return formed;
    }

    struct Sum {
        Communicator* on;
        size_t count;
        bool in_place = false;
    };

    // Each rank goes on to its next sum as soon as it can, so that fast ranks run ahead of slow ones.
    void expect_sums(const std::vector<Sum>& sums) {
        const size_t ranks = sums.front().on->groups.size();
        std::vector<std::unique_ptr<Part>> parts(ranks);
        std::vector<size_t> done(ranks);
        const auto take_turn = [&](size_t rank) {
            const Sum& sum = sums[done[rank]];
            const uint32_t salt = done[rank];
            if (!parts[rank]) {
                parts[rank] = std::make_unique<Part>(sum.on->groups[rank], multiples(weight(rank), salt, sum.count),
                                                     sum.in_place, Number::uint32);
            }
            if (!parts[rank]->allreduce.advance()) return;
            uint32_t total = 0;
            for (size_t other = 0; other < ranks; ++other) total += weight(other);
            EXPECT_TRUE(parts[rank]->output == multiples(total, salt, sum.count)) << sum.count << " at " << rank;
            EXPECT_TRUE(parts[rank]->input == multiples(weight(rank), salt, sum.count));
            parts[rank].reset();
            ++done[rank];
        };
        await("the sums", [&] {
            for (int turn = 0; turn < 64; ++turn) {
                if (const size_t rank = random.below(ranks); done[rank] < sums.size()) take_turn(rank);
            }
            return std::ranges::min(done) == sums.size();
        });
    }

    void expect_short_and_long_sums(Communicator& on) {
        std::vector<Sum> sums;
        for (const size_t count :
             {size_t{1}, Notice::inline_size / sizeof(uint32_t), longest_short + 1, size_t{0},
              Notice::inline_size / sizeof(uint32_t) + 1, longest_short, 2 * one_piece + 5, size_t{3}}) {
            sums.push_back({&on, count, random.one_in(2)});
        }
        expect_sums(sums);
    }

    // Gives every part that is not done many turns, and returns how many are done.
    static size_t run(std::deque<Part>& parts, std::vector<bool>& done) {
        for (size_t turn = 0; turn < 100 * parts.size(); ++turn) {
            const size_t index = turn % parts.size();
            if (!done[index]) done[index] = parts[index].allreduce.advance();
        }
        return std::ranges::count(done, true);
    }

    Settings settings = settings_with();
    Random random{1};
    std::deque<collective::Pool> pools;
    std::list<Communicator> communicators;

private:
    static uint32_t weight(size_t rank) { return (rank + 1) * (rank + 1) * 2654435761U + 1; }
    static std::vector<uint32_t> multiples(uint32_t factor, uint32_t salt, size_t count) {
        std::vector<uint32_t> values(count);
        for (size_t index = 0; index < count; ++index) values[index] = factor * (index + 1 + salt * 7919);
        return values;
    }
};

const std::vector<std::string> layouts = {"a",     "aa",      "aaa",         "ab",         "abab",
                                          "abcde", "aabcccb", "aaaaaaaaaaa", "baaaaaaaaac"};

TEST_F(Collectives, SumOnEveryLayout) {
    for (const std::string& hosts : layouts) {
        SCOPED_TRACE(hosts);
        expect_short_and_long_sums(form(hosts));
    }
}

TEST_F(Collectives, SumThroughEveryAlgorithm) {
    for (const GateChoice gates : {GateChoice::automatic, GateChoice::doubling, GateChoice::ring, GateChoice::tree}) {
        expect_short_and_long_sums(form("abcadef", gates));
        // Long enough to be sliced, and to take several passes.
        Communicator& on = form("abca", gates);
        expect_sums({{&on, 7 * one_piece + 1, false}, {&on, 7 * one_piece + 1, true}});
    }
}

TEST_F(Collectives, GiveEveryRankTheSameBits) {
    for (const std::string& hosts : layouts) {
        Communicator& on = form(hosts);
        for (const size_t count : {longest_short, 2 * longest_short}) {
            std::deque<Part> parts;
            for (Group& group : on.groups) {
                std::vector<uint32_t> values(count);
                for (uint32_t& value : values) value = std::bit_cast<uint32_t>(1 / float(1 + random.below(1000)));
                parts.emplace_back(group, values, false, Number::float32);
            }
            std::vector<bool> done(parts.size());
            ASSERT_EQ(run(parts, done), parts.size());
            for (const Part& part : parts) EXPECT_TRUE(part.output == parts.front().output) << hosts;
        }
    }
}

TEST_F(Collectives, LetNobodyLeaveABarrierBeforeTheLastHasEntered) {
    for (const GateChoice gates : {GateChoice::doubling, GateChoice::ring, GateChoice::tree}) {
        for (const std::string& hosts : layouts) {
            Communicator& on = form(hosts, gates);
            for (size_t last = 0; last < hosts.size(); ++last) {
                std::deque<Part> parts;
                std::vector<bool> done(hosts.size());
                for (size_t entered = 1; entered <= hosts.size(); ++entered) {
                    parts.emplace_back(on.groups[(last + entered) % hosts.size()], std::vector<uint32_t>(), false,
                                       Number::uint32);
                    ASSERT_EQ(run(parts, done), entered == hosts.size() ? entered : 0) << hosts << ", last " << last;
                }
            }
        }
    }
}

TEST_F(Collectives, ShareFewStagesAmongManyCommunicators) {
    std::vector<Communicator*> many(Board::stage_count + 2);
    for (size_t index = 0; index < many.size(); ++index) many[index] = &form(index % 2 == 0 ? "aaaa" : "aabb");
    std::vector<Sum> sums(60);
    for (Sum& sum : sums) sum = {many[random.below(many.size())], random.below(8 * longest_short), random.one_in(2)};
    expect_sums(sums);
}

TEST_F(Collectives, SumWhenOneRankHasNoStageLeft) {
    for (size_t stage = 0; stage < Board::stage_count; ++stage) {
        const Group& other = form("aa").groups[1];
        ASSERT_NE(other.pool().borrow_stage(other.team()).value_or(nullptr), nullptr);
    }
    for (const char* hosts : {"aaa", "aab", "baa"}) expect_short_and_long_sums(form(hosts));
}

TEST_F(Collectives, SumWhenFailedCommunicatorsHadEveryStage) {
    for (size_t stage = 0; stage < Board::stage_count; ++stage) {
        Group& failing = form("aa").groups[0];
        EXPECT_FALSE(Part(failing, std::vector<uint32_t>(one_piece), false, Number::uint32).allreduce.advance());
        failing.team()->give_up();
    }
    expect_short_and_long_sums(form("aa"));
}

TEST_F(Collectives, SumWhenOneRankHasNoDeskLeft) {
    for (size_t desk = 0; desk < Board::desk_count; ++desk) ASSERT_NE(form("aa").groups[0].team(), nullptr);
    Communicator& crowded = form("aaabb");
    EXPECT_EQ(crowded.groups[2].team(), nullptr);
    EXPECT_NE(crowded.groups[3].team(), nullptr);
    expect_short_and_long_sums(crowded);
}

TEST_F(Collectives, ReuseTheDesksOfFreedCommunicators) {
    for (size_t index = 0; index < 2 * Board::desk_count; ++index) {
        Communicator& on = form("aab");
        ASSERT_NE(on.groups[0].team(), nullptr);
        expect_sums({{&on, 1 + index}, {&on, longest_short + index}});
        communicators.clear();
    }
}

TEST_F(Collectives, NameTheMemberThatGaveUp) {
    Communicator& on = form("aaa");
    EXPECT_NO_THROW(on.groups[0].team()->check_members());
    on.groups[2].team()->give_up();
    EXPECT_TRUE(error_of([&] { on.groups[0].team()->check_members(); }).starts_with("lost rank 2"));
}

TEST_F(Collectives, RefuseRanksWhoseSettingsDiffer) {
    Communicator& on = form("a");
    const std::vector<Card> cards = {Card::draw(pools[0], settings_with({{"gates", "ring"}})),
                                     Card::draw(pools[0], settings_with({{"gates", "tree"}}))};
    EXPECT_THROW(Group(pools[0], on.messengers[0], cards, 0), Error);
}

}  // namespace
}  // namespace yuba::test

#include <bit>

#include "fabrics.h"
#include "proof.h"
#include "schedule/builder.h"
#include "schedule/method.h"
#include "seats.h"

namespace yuba::test {
namespace {

using schedule::Action;
using schedule::Collective;
using schedule::Order;
using schedule::Plan;
using schedule::Seat;

// The sanitizers take four times as long, and would meet no new code on many ranks.
#ifdef __SANITIZE_ADDRESS__
constexpr int most_ranks = 18;
#else
constexpr int most_ranks = 128;
#endif

// A thorough run draws this many cases wherever the usual one draws one.
int draws() { return std::getenv("TEST_THOROUGH") != nullptr ? 12 : 1; }

bool reduces(Collective collective) {
    return collective >= Collective::reduce && collective <= Collective::reduce_scatter;
}

// Sizes come from all ranges, up to about `most_bytes` in all blocks.
Case draw_case(Random& random, Collective collective, int ranks, size_t most_bytes) {
    Case call{collective};
    call.element_size = std::array<size_t, 4>{1, 8, 12, 280}[random.below(4)];
    if (ranks < 10 && random.one_in(6)) call.element_size = 40'000;
    if (collective >= Collective::reduce_scatter) most_bytes /= ranks;
    const size_t bytes = random.one_in(2) ? most_bytes : most_bytes >> random.below(std::bit_width(most_bytes));
    call.elements = 1 + random.below(bytes) / call.element_size;
    call.root = static_cast<int>(random.below(ranks));
    call.in_place = random.one_in(2);
    call.is_ragged = random.one_in(2);
    if (reduces(collective)) call.order = static_cast<Order>(random.below(3));
    return call;
}

bool keeps_order(Task task, Algorithm algorithm) {
    using enum Algorithm;
    if (task == Task::reduce) return algorithm == binomial || algorithm == ring;
    return algorithm != virtual_tree && algorithm != bruck && algorithm != sliced_ring && algorithm != flood;
}

void prove_each_algorithm(const Seats& seats, const topology::Fabric* fabric, Random& random, size_t scale = 1) {
    if (std::ssize(seats) > most_ranks) return;
    Settings settings = settings_with();
    const Cast cast(seats, fabric, settings);
    for (size_t index = 0; index < task_names.size() * draws(); ++index) {
        const auto task = static_cast<Task>(index % task_names.size());
        for (const Algorithm algorithm : algorithms_for(task)) {
            settings.algorithms[static_cast<size_t>(task)] = algorithm;
            for (const Collective collective : collectives_of(task)) {
                // Long vectors have many pieces, which show nothing more on many ranks than on few.
                Case call = draw_case(random, collective, cast.size(), scale * (4 << 20) / (cast.size() + 3));
                if (call.order == Order::ranks && !keeps_order(task, algorithm)) call.order = Order::fixed;
                settings.virtual_tree_depth = static_cast<int>(1 + random.below(4));
                std::vector<Actor> actors;
                ASSERT_EQ(error_of([&] { actors = cast.prove(call); }), "")
                    << name_of(algorithm) << " on " << cast.size() << " ranks: " << call.text();
                const std::vector<Counter>& used = actors.front().plan.algorithms;
                const bool is_idle = actors.front().plan.transfers == 0;
                ASSERT_TRUE(is_idle || used == std::vector{schedule::counter_of(algorithm)})
                    << name_of(algorithm) << call.text();
            }
        }
    }
}

void prove_each_collective(const Seats& seats, const topology::Fabric* fabric, Random& random, size_t most_bytes) {
    if (std::ssize(seats) > most_ranks) return;
    const Settings settings = settings_with();
    const Cast cast(seats, fabric, settings);
    for (size_t index = 0; index < schedule::collective_count * draws(); ++index) {
        Case call =
            draw_case(random, static_cast<Collective>(index % schedule::collective_count), cast.size(), most_bytes);
        ASSERT_EQ(error_of([&] { (void)cast.prove(call); }), "") << cast.size() << " ranks: " << call.text();
        if (!reduces(call.collective)) continue;
        call = draw_case(random, call.collective, cast.size(), most_bytes / 8);
        call.elements = random.one_in(2) ? 1 + random.below(8) : 1 + call.elements * call.element_size / 8;
        call.order = Order::any;
        call.element_size = 8;
        call.accumulator_size = 280;
        ASSERT_EQ(error_of([&] { (void)cast.prove(call); }), "") << cast.size() << " ranks: " << call.text();
    }
}

TEST(Plans, HoldWithEachAlgorithmOnUpTo70Hosts) {
    Random random(1);
    for (int count = 1; count <= 70 && !HasFailure(); ++count) {
        prove_each_algorithm(on_hosts_of_their_own(count), nullptr, random);
    }
}

TEST(Plans, HoldWithBlocksOfManyPieces) {
    Random random(7);
    for (const char* shape : {"ring:3", "2x3", "switch:2", "switch:5"}) {
        const topology::Fabric fabric = topology::Fabric::from_shape(shape);
        prove_each_algorithm(on_working_nodes(fabric), &fabric, random, fabric.shape() ? 8 : 48);
    }
}

TEST(Plans, HoldOnToriWithAndWithoutAFault) {
    Random random(2);
    for (const char* shape : {"2x3x2", "ring:5", "4x4", "mesh:3x4", "3x3x3", "1x2x1x2x3x2", "line:6"}) {
        for (const Fault fault : {Fault::none, Fault::node, Fault::cable}) {
            SCOPED_TRACE(fmt::format("{} with fault {}", shape, static_cast<int>(fault)));
            const topology::Fabric fabric = with_fault(shape, fault, random);
            const Seats seats = shuffled(on_working_nodes(fabric), random);
            prove_each_algorithm(seats, &fabric, random);
            prove_each_collective(seats, &fabric, random, 256 << 10);
        }
    }
}

TEST(Plans, HoldOnChassisOddGraphsAndPartsOfFabrics) {
    Random random(3);
    for (const topology::Fabric& fabric :
         {topology::Fabric::from_shape("chassis:7"), cabled("4x3x2", "1G", 100'000'000), random_fabric(random, 9, true),
          random_fabric(random, 20, false)}) {
        Seats seats = shuffled(on_working_nodes(fabric), random);
        prove_each_algorithm(seats, &fabric, random);
        seats.resize(seats.size() / 2);
        prove_each_algorithm(seats, &fabric, random);
        // Some hosts with several ranks, and one that the fabric does not have.
        seats.insert(seats.end(), {seats[0], seats[2], seats[0], {{1000, std::nullopt}, {}}});
        prove_each_collective(seats, &fabric, random, 256 << 10);
    }
}

TEST(Plans, HoldOnOneHost) {
    Random random(4);
    for (const int count : {1, 2, 2, 3, 4, 5, 8, 9, 17, 33}) {
        prove_each_collective(on_hosts(std::vector<int>(count)), nullptr, random, (2 << 20) / count);
    }
}

TEST(Plans, HoldOnUnevenRoundRobinAndShuffledHosts) {
    Random random(5);
    const topology::Fabric ring = topology::Fabric::from_shape("ring:4");
    for (const Seats& seats : {on_hosts({0, 0, 1, 1}), on_hosts({0, 0, 0, 1, 2, 2}), on_hosts({0, 1, 2, 0, 1, 2, 0}),
                               on_hosts({0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}), on_hosts({0, 1, 2, 3, 0, 1, 2, 3})}) {
        prove_each_collective(seats, nullptr, random, 512 << 10);
        Seats on_ring = shuffled(seats, random);
        for (Seat& seat : on_ring) seat.site.node = seat.site.host;
        prove_each_collective(on_ring, &ring, random, 512 << 10);
    }
}

TEST(Plans, HoldOnHostsOf128Cores) {
    Random random(6);
    Seats seats;
    for (uint16_t core = 0; core < 128; ++core) {
        seats.push_back({{}, {static_cast<uint16_t>(core / 32), static_cast<uint16_t>(core / 8)}});
    }
    prove_each_collective(seats, nullptr, random, 64 << 10);
    // Partly filled, partly unbound, out of order, and beside a second host.
    seats = shuffled(seats, random);
    seats.resize(std::min(75, most_ranks));
    for (Seat& seat : seats) {
        if (random.one_in(9)) seat.locality = {};
        if (random.one_in(6)) seat.site.host = 1;
    }
    prove_each_collective(seats, nullptr, random, 64 << 10);
}

// A gate is a buffer for one signal.
TEST(Plans, TakeNoMoreStepsOrGatesThanTofu) {
    for (int log = 1; log <= 6; ++log) {
        const int count = 1 << log;
        for (const auto& [name, steps, gates] :
             {std::tuple("doubling", log, log), std::tuple("ring", 2 * (count - 1), 2),
              std::tuple("tree", 2 * log, 3)}) {
            const Settings settings = settings_with({{"gates", name}});
            const Cast cast(on_hosts_of_their_own(count), nullptr, settings);
            for (const Collective collective : {Collective::barrier, Collective::allreduce}) {
                for (const Actor& actor : cast.prove({collective})) {
                    ptrdiff_t receives = 0;
                    for (const auto& lane : actor.plan.lanes) {
                        receives += std::ranges::count(lane, Action::receive, &schedule::Step::action);
                    }
                    EXPECT_LE(actor.end.messages, steps) << name << " on " << count;
                    EXPECT_LE(receives, gates) << name << " on " << count;
                }
            }
        }
    }
}

// Each test spoils sound plans in one way.
class Proof : public testing::Test {
protected:
    void plan(const Seats& seats, const char* algorithms, const Case& call) {
        settings_ = settings_with({{"algorithms", algorithms}});
        cast_ = std::make_unique<Cast>(seats, nullptr, settings_);
        call_ = call;
        plans_ = cast_->plans_for(call);
        ASSERT_EQ(verdict(), "");
    }

    schedule::Step& first(int rank, Action action) {
        for (std::vector<schedule::Step>& lane : plans_[rank].lanes) {
            const auto found = std::ranges::find(lane, action, &schedule::Step::action);
            if (found != lane.end()) return *found;
        }
        throw Error("there is no such step");
    }

    std::string verdict() {
        return error_of([&] { (void)cast_->prove(call_, plans_); });
    }

    // Undoes the damage, too.
    void expect_verdict(std::string_view words) {
        EXPECT_NE(verdict().find(words), std::string::npos) << verdict() << ", rather than: " << words;
        plans_ = cast_->plans_for(call_);
    }

    Settings settings_;
    std::unique_ptr<Cast> cast_;
    Case call_;
    std::vector<Plan> plans_;
};

constexpr schedule::Step idle_step{.action = Action::copy};

TEST_F(Proof, CatchesWrongSums) {
    plan(on_hosts_of_their_own(2), "doubling", {Collective::allreduce, 2, Order::ranks});
    std::swap(first(1, Action::combine).first, first(1, Action::combine).second);
    expect_verdict("out of order");
    first(1, Action::combine).first = first(1, Action::combine).second;
    expect_verdict("counts twice");
    first(1, Action::combine).action = Action::copy;
    expect_verdict("wrong contributions");
    first(1, Action::combine) = idle_step;
    expect_verdict("unwritten");
    first(1, Action::combine).target.offset = 8;
    expect_verdict("foreign bytes");
    plan(on_hosts_of_their_own(2), "doubling", {Collective::allreduce, 2, Order::fixed});
    std::swap(first(1, Action::combine).first, first(1, Action::combine).second);
    expect_verdict("bits may differ");
}

TEST_F(Proof, CatchesWrongMessages) {
    plan(on_hosts_of_their_own(2), "doubling", {.collective = Collective::allreduce, .elements = 2, .in_place = true});
    first(0, Action::send).first.size = 8;
    expect_verdict("differ in size");
    first(0, Action::send).strand = 1;
    expect_verdict("deadlock");
    first(0, Action::await_transfer) = idle_step;
    expect_verdict("still in use");

    // This would end if sends were buffered.
    for (int rank = 0; rank < 2; ++rank) {
        schedule::Builder builder;
        const schedule::Region data{schedule::Space::output, 0, 16};
        builder.send(1 - rank, data);
        builder.receive(1 - rank, data);
        plans_[rank] = std::move(builder).finish();
    }
    expect_verdict("deadlock");

    plan(on_hosts_of_their_own(3), "pairwise", {Collective::alltoall});
    first(0, Action::send).first.offset = 0;
    expect_verdict("wrong place");
    plan(on_hosts_of_their_own(2), "auto", {Collective::barrier});
    plans_.assign(2, {});
    expect_verdict("leave the barrier");
}

TEST_F(Proof, CatchesWrongRounds) {
    plan(on_hosts({0, 0}), "auto", {Collective::broadcast, 100'000});
    first(1, Action::fetch).number = 1;
    expect_verdict("not the next parcel");
    first(1, Action::release).number = 5;
    expect_verdict("released round");
    std::erase_if(plans_[1].lanes[0], [](const schedule::Step& step) { return step.action == Action::release; });
    expect_verdict("deadlock");
    first(0, Action::share).shelf = schedule::Shelf::notice;
    expect_verdict("does not fit");
    ++plans_[1].rounds;
    expect_verdict("disagrees on its rounds");
    plans_[1].lanes[0] = {{.action = Action::release, .number = plans_[1].rounds}};
    expect_verdict("never fetched");
    plan(on_hosts({0, 0}), "auto", {Collective::broadcast});
    plans_[0].meets_all_members = true;
    expect_verdict("claims to meet all");
}

}  // namespace
}  // namespace yuba::test

#include <deque>
#include <numeric>
#include <thread>

#include "trial.h"

// Collectives on communicators of every size, order and lifetime.
namespace yuba::test {
namespace {

class Communicators : public CollectiveTest {
protected:
    MPI_Comm split(int colour, int key) const {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(comm, colour, key, &part);
        return part;
    }

    // Each rank draws alike, so the order is one shuffle.
    int shuffled_rank() {
        std::vector<int> order(ranks);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), random);
        return order[rank];
    }

    void run_everything_and_free(MPI_Comm part) {
        for (const Traits& traits : collectives) run(any_case(traits.kind, any_size(), part), part);
        run({.kind = Kind::allreduce, .element = &numerals()}, part);
        MPI_Comm_free(&part);
    }
};

TEST_F(Communicators, OfEveryOrder) {
    run_everything_and_free(split(0, -rank));
    run_everything_and_free(split(0, rank % 2));
    for (int round = 0; round < effort(); ++round) run_everything_and_free(split(0, shuffled_rank()));
}

// The two parts run at once.
TEST_F(Communicators, OfEverySize) {
    run_everything_and_free(split(rank % 2, rank));
    for (int smaller = 1; smaller <= ranks / 2; ++smaller) {
        const int place = shuffled_rank();
        run_everything_and_free(split(place < smaller ? 0 : 1, smaller % 2 == 0 ? rank : place));
    }
}

TEST_F(Communicators, ThatOverlapRunAtOnce) {
    std::array parts = {split(0, -rank), split(rank % 2, rank), split(rank / 3, rank), split(rank == 0 ? 0 : 1, rank)};
    for (int round = 0; round < 10 * effort(); ++round) {
        std::deque<Trial> trials;
        for (MPI_Comm part : parts) {
            Case drawn = any_case(any_kind(), any_size(), part);
            drawn.form = Form::nonblocking;
            trials.emplace_back(drawn, part);
        }
        // MPI orders the calls on each communicator, but not those on different ones.
        for (size_t turn = 0; turn < parts.size(); ++turn) trials[(turn + rank) % parts.size()].start();
        for (Trial& trial : trials) trial.finish();
    }
    for (MPI_Comm& part : parts) MPI_Comm_free(&part);
}

TEST_F(Communicators, ByTheHundredLiveAtOnce) {
    std::vector<MPI_Comm> parts(150 * effort());
    for (size_t index = 0; index < parts.size(); ++index) {
        const int place = shuffled_rank();
        parts[index] = split(index % 4 == 0 ? place % 2 : 0, place);
        run(any_case(any_kind(), any_size(), parts[index]), parts[index]);
    }
    for (MPI_Comm& part : parts) {
        run(any_case(any_kind(), any_size(), part), part);
        MPI_Comm_free(&part);
    }
}

TEST_F(Communicators, InheritNothingThroughAReusedContext) {
    for (int round = 0; round < 50 * effort(); ++round) {
        MPI_Comm copy = MPI_COMM_NULL;
        if (round % 5 == 0)
            copy = split(0, shuffled_rank());
        else
            MPI_Comm_dup(comm, &copy);
        for (int calls = 0; calls < round % 4; ++calls) run(any_case(any_kind(), any_size(), copy), copy);
        MPI_Comm_free(&copy);
    }
}

TEST_F(Communicators, BetweenTwoGroupsAndMerged) {
    if (ranks == 1) GTEST_SKIP() << "needs two ranks";
    const int side = rank % 2;
    MPI_Comm half = split(side, rank);
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Intercomm_create(half, 0, comm, 1 - side, 0, &bridge);
    int of_other_side = 0;
    for (int other = 1 - side; other < ranks; other += 2) of_other_side += other + 1;
    for (const Form form : forms) {
        int value = rank + 1;
        int sum = 0;
        complete(Kind::allreduce, form, {bridge, {&value, 1, MPI_INT}, {&sum}, MPI_SUM});
        EXPECT_EQ(sum, of_other_side);
        const int root = side == 1 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
        complete(Kind::bcast, form, {.comm = bridge, .receive = {&value, 1, MPI_INT}, .root = root});
        EXPECT_EQ(value, side == 1 ? 1 : rank + 1);
    }
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Intercomm_merge(bridge, 1 - side, &merged);
    run_everything_and_free(merged);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

TEST_F(Communicators, EachServeAThreadWhileAnotherBlocks) {
    int level = 0;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs the argument \"threads\"";
    constexpr int threads = 4;
    std::array<MPI_Comm, threads> copies{};
    std::array<std::vector<Case>, threads> cases;
    for (int thread = 0; thread < threads; ++thread) {
        MPI_Comm_dup(comm, &copies[thread]);
        for (int calls = 0; calls < 50 * effort(); ++calls) cases[thread].push_back(any_case(any_kind(), any_size()));
    }
    const std::jthread blocked([&] { expect_message(8, previous, 0, 0); });
    {
        std::array<std::jthread, threads> running;
        for (int turn = 0; turn < threads; ++turn) {
            running[turn] = std::jthread([&, thread = rank % 2 == 0 ? turn : threads - 1 - turn] {
                for (const Case& wanted : cases[thread]) run(wanted, copies[thread]);
                MPI_Comm_free(&copies[thread]);
            });
        }
    }
    post(8, 0, 0);
    finish_sends();
}

}  // namespace
}  // namespace yuba::test

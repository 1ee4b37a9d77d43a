#include <chrono>
#include <sstream>
#include <thread>

#include "trial.h"

// Every collective, over the forms, sizes and roots.
namespace yuba::test {
namespace {

using Sweeps = CollectiveTest;

TEST_F(Sweeps, EveryForm) {
    for (const Traits& traits : collectives) {
        for (const bool in_place : {false, true})
            run_in_every_form({.kind = traits.kind, .items = 3, .root = ranks - 1, .in_place = in_place});
    }
}

TEST_F(Sweeps, EveryRoot) {
    for (const Traits& traits : collectives) {
        for (int root = 0; traits.has_root() && root < ranks; ++root) {
            Case rooted = any_case(traits.kind, any_size());
            rooted.root = root;
            run(rooted);
        }
    }
}

// Around the limits of shared memory's shelves and of eager messages, for a block and for all blocks together.
TEST_F(Sweeps, EverySize) {
    for (int round = 0; round < effort(); ++round) {
        for (const Traits& traits : collectives) {
            for (const int limit : {1, 48, 320, kib, 8 * kib, 32 * kib, 64 * kib}) {
                const int bytes = random() % 2 == 0 ? limit : limit / ranks;
                run(any_case(traits.kind, bytes));
                run(any_case(traits.kind, bytes + 1));
            }
        }
    }
}

TEST_F(Sweeps, LongVectors) {
    for (int round = 0; round < effort(); ++round) {
        for (const Traits& traits : collectives) {
            const bool has_blocks = traits.sending >= Holding::root_each || traits.receiving >= Holding::root_each;
            const int bytes = (300 * kib + static_cast<int>(random() % (700 * kib))) * (1 + round % 8);
            run(any_case(traits.kind, has_blocks ? bytes / ranks : bytes));
        }
    }
}

// All hosts of a testbed read one clock.
TEST_F(Sweeps, NobodyLeavesABarrierBeforeTheLastHasEntered) {
    const auto now = [] { return int64_t{std::chrono::steady_clock::now().time_since_epoch().count()}; };
    for (int round = 0; round < 3 * ranks; ++round) {
        if (round % ranks == rank) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        int64_t entered = now();
        complete(Kind::barrier, forms.at(round / ranks), {comm});
        const int64_t left = now();
        MPI_Bcast(&entered, 1, MPI_INT64_T, round % ranks, comm);
        EXPECT_GE(left, entered);
    }
}

// A script that forces algorithms lists their counters in TEST_COUNTERS.
TEST_F(Sweeps, TheForcedAlgorithmsRan) {
    const char* listed = std::getenv("TEST_COUNTERS");
    std::istringstream names(listed == nullptr || route() == Route::stock ? "" : listed);
    for (std::string name; names >> name;) {
        int64_t most = counter(name.c_str());
        MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, comm);
        EXPECT_GT(most, 0) << name;
    }
}

}  // namespace
}  // namespace yuba::test

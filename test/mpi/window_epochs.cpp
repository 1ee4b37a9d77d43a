#include <atomic>
#include <thread>

#include "window_fixture.h"

// What locks and the other synchronisation calls promise.
namespace yuba::test {
namespace {

// Adds one to each of two counters, in a way that only an exclusive lock makes safe.
void count_under_lock(MPI_Win window, int target, MPI_Aint place) {
    std::array<int64_t, 2> counters{};
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    MPI_Get(counters.data(), 2, MPI_INT64_T, target, place, 2, MPI_INT64_T, window);
    MPI_Win_flush(target, window);
    for (int64_t& counter : counters) {
        ++counter;
        MPI_Put(&counter, 1, MPI_INT64_T, target, place + (&counter - counters.data()) * 8, 1, MPI_INT64_T, window);
        if (&counter == counters.data()) MPI_Win_flush(target, window);
    }
    MPI_Win_unlock(target, window);
}

TEST_P(Windows, LocksKeepWritersApartAndFromReaders) {
    constexpr int rounds = 30;
    open(2 * sizeof(int64_t));
    for (int round = 0; round < rounds; ++round) {
        count_under_lock(window, 0, at(0));
        round % 2 == 0 ? MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window) : MPI_Win_lock_all(0, window);
        const int64_t second = fetch_and_op(MPI_NO_OP, 0, 0, sizeof(int64_t));
        EXPECT_EQ(fetch_and_op(MPI_NO_OP, 0, 0), second);
        round % 2 == 0 ? MPI_Win_unlock(0, window) : MPI_Win_unlock_all(window);
    }
    MPI_Barrier(comm);
    EXPECT_EQ(*own<int64_t>(), rank == 0 ? rounds * ranks : 0);
}

TEST_P(Windows, RanksThatPollUnderALockLetAWriterIn) {
    open(2 * sizeof(int64_t));
    int64_t round = 0;
    for (const int type : {MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE}) {
        ++round;
        if (rank == ranks - 1) count_under_lock(window, 0, at(0));
        for (int64_t seen = 0; seen != round;) {
            MPI_Win_lock(type, 0, 0, window);
            seen = fetch_and_op(MPI_NO_OP, 0, 0);
            MPI_Win_unlock(0, window);
        }
        MPI_Barrier(comm);
    }
    EXPECT_EQ(*own<int64_t>(), rank == 0 ? 2 : 0);
}

// Rank 0 holds a shared lock until rank 2 has had one too, although rank 1 is waiting for an exclusive one.
TEST_P(Windows, AWaitingWriterDoesNotShutOutReaders) {
    if (ranks < 3) GTEST_SKIP() << "needs three ranks";
    open(2 * sizeof(int64_t));
    if (rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Barrier(comm);
    if (rank == 1) count_under_lock(window, 0, at(0));
    if (rank == 2) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        EXPECT_EQ(fetch_and_op(MPI_NO_OP, 0, 0), 0);
        MPI_Win_unlock(0, window);
        MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, comm);
    }
    if (rank == 0) {
        MPI_Recv(nullptr, 0, MPI_BYTE, 2, 0, comm, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window);
    }
}

TEST_P(Windows, TargetInABarrierIsServed) {
    open(2 * sizeof(int64_t));
    if (rank != 0) count_under_lock(window, 0, at(0));
    MPI_Barrier(comm);
    EXPECT_EQ(*own<int64_t>(), rank == 0 ? ranks - 1 : 0);
}

TEST_P(Windows, TargetOutsideMpiIsServed) {
    open(2 * sizeof(int64_t));
    if (rank != 0) return count_under_lock(window, 0, at(0));
    while (std::atomic_ref(own<int64_t>()[1]).load() != ranks - 1) std::this_thread::yield();
    EXPECT_EQ(*own<int64_t>(), ranks - 1);
}

TEST_P(Windows, PostStartCompleteWait) {
    constexpr int size = 100 * kib;
    open(size);
    MPI_Group everybody = MPI_GROUP_NULL;
    MPI_Comm_group(comm, &everybody);
    for (int round = 0; round < 12; ++round) {
        const int target = (rank + round) % ranks;
        const int origin = (rank + ranks - round % ranks) % ranks;
        const int assertion = round % 3 == 2 ? MPI_MODE_NOCHECK : 0;
        std::array<MPI_Group, 2> groups{};
        MPI_Group_incl(everybody, 1, &origin, groups.data());
        MPI_Group_incl(everybody, 1, &target, &groups[1]);
        const Bytes out = payload(size, round * ranks + rank);

        MPI_Win_post(groups[0], assertion, window);
        if (assertion != 0) MPI_Barrier(comm);
        MPI_Win_start(groups[1], assertion, window);
        for (MPI_Group& group : groups) MPI_Group_free(&group);
        MPI_Put(out.data(), size - 1, MPI_BYTE, target, at(target), size - 1, MPI_BYTE, window);
        MPI_Put(&out.back(), 1, MPI_BYTE, target, at(target, size - 1), 1, MPI_BYTE, window);
        MPI_Win_complete(window);
        if (round % 2 == 0) {
            MPI_Win_wait(window);
        } else {
            int is_over = 0;
            MPI_Barrier(comm);
            MPI_Win_test(window, &is_over);
            EXPECT_EQ(is_over, 1);
        }
        EXPECT_TRUE(is_payload(memory, size, round * ranks + origin));
    }
    MPI_Group_free(&everybody);
}

TEST_P(Windows, ThreadsShareAWindow) {
    int level = 0;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs the argument \"threads\"";
    constexpr int threads = 4;
    constexpr int rounds = 8;
    constexpr int size = 20 * kib;
    open(size_t{threads + 1} * size);
    const auto run_threads = [&](const std::function<void(int, int)>& body) {
        std::array<std::jthread, threads> running;
        for (int thread = 0; thread < threads; ++thread) {
            running[thread] = std::jthread([&, thread] {
                for (int round = 0; round < rounds; ++round) body(thread, round);
            });
        }
    };

    MPI_Win_lock_all(0, window);
    run_threads([&](int thread, int round) {
        const Bytes out = payload(size, thread * rounds + round);
        Bytes back(size);
        const MPI_Aint place = at(next, (thread + 1) * size);
        MPI_Put(out.data(), size, MPI_BYTE, next, place, size, MPI_BYTE, window);
        MPI_Win_flush_all(window);
        MPI_Get(back.data(), size, MPI_BYTE, next, place, size, MPI_BYTE, window);
        MPI_Win_flush_local(next, window);
        EXPECT_EQ(back, out);
        fetch_and_op(MPI_SUM, 1, 0);
    });
    MPI_Win_unlock_all(window);
    MPI_Barrier(comm);
    run_threads([&](int /*thread*/, int /*round*/) { count_under_lock(window, 0, at(0)); });
    MPI_Barrier(comm);
    EXPECT_EQ(*own<int64_t>(), rank == 0 ? 2 * threads * rounds * ranks : 0);
}

TEST_P(Windows, CallsOutOfTurnAreRefused) {
    open(8);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    if (GetParam() != MPI_WIN_FLAVOR_SHARED) {
        EXPECT_EQ(error_class(MPI_Put(&rank, 1, MPI_INT, next, at(next), 1, MPI_INT, window)), MPI_ERR_RMA_SYNC);
    }
    EXPECT_EQ(error_class(MPI_Win_unlock(next, window)), MPI_ERR_RMA_SYNC);
    EXPECT_EQ(error_class(MPI_Win_unlock_all(window)), MPI_ERR_RMA_SYNC);
    EXPECT_EQ(error_class(MPI_Win_complete(window)), MPI_ERR_RMA_SYNC);
    EXPECT_EQ(error_class(MPI_Win_wait(window)), MPI_ERR_RMA_SYNC);
    EXPECT_EQ(error_class(MPI_Win_flush(ranks, window)), MPI_ERR_RANK);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    EXPECT_EQ(error_class(MPI_Win_lock_all(0, window)), MPI_ERR_RMA_SYNC);
    EXPECT_EQ(MPI_Win_unlock(next, window), MPI_SUCCESS);
    EXPECT_EQ(*own<int64_t>(), 0);
}

}  // namespace
}  // namespace yuba::test

#include <thread>

#include "fixture.h"

namespace yuba::test {
namespace {

class Threads : public Ring {
protected:
    static constexpr int threads = 8;

    void SetUp() override {
        int level = 0;
        MPI_Query_thread(&level);
        if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs the argument \"threads\"";
    }

    // Neighbouring ranks start their threads in opposite orders.
    void run_threads(const std::function<void(int)>& body) const {
        std::array<std::jthread, threads> running;
        for (int i = 0; i < threads; ++i) running[i] = std::jthread(body, rank % 2 == 0 ? i : threads - 1 - i);
    }
};

TEST_F(Threads, ShareACommunicator) {
    run_threads([&](int thread) {
        for (const int size : threshold_sizes()) {
            const Bytes out = payload(size, thread * ranks + rank);
            MPI_Request send = MPI_REQUEST_NULL;
            MPI_Isend(out.data(), size, MPI_BYTE, next, thread, comm, &send);
            expect_message(size, previous, thread, thread);
            MPI_Wait(&send, MPI_STATUS_IGNORE);
        }
    });
}

TEST_F(Threads, ReduceOnTheirOwnCommunicatorsWhileOneBlocks) {
    std::array<MPI_Comm, threads> copies{};
    for (MPI_Comm& copy : copies) MPI_Comm_dup(comm, &copy);
    const std::jthread blocked([&] { expect_message(8, previous, 0, 0); });
    run_threads([&](int thread) {
        for (int round = 0; round < 20; ++round) {
            std::vector<int> sums(round % 4 == 0 ? 20'000 : 1, thread + round);
            MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_INT, MPI_SUM, copies[thread]);
            EXPECT_EQ(std::ranges::count(sums, ranks * (thread + round)), std::ssize(sums));
            MPI_Barrier(copies[thread]);
        }
    });
    post(8, 0, 0);
    finish_sends();
    for (MPI_Comm& copy : copies) MPI_Comm_free(&copy);
}

}  // namespace
}  // namespace yuba::test

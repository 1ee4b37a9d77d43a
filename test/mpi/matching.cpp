#include "fixture.h"

namespace yuba::test {
namespace {

using Matching = Ring;

TEST_F(Matching, SmallMessagesPassALargeOneWithAnotherTag) {
    post(8, 0, 0);
    post(mib, 1, 1);
    post(8, 0, 2);
    expect_message(8, previous, 0, 0);
    expect_message(8, previous, 0, 2);
    expect_message(mib, previous, 1, 1);
    finish_sends();
}

TEST_F(Matching, WildcardsTakeMessagesInTheOrderSent) {
    const auto size_for = [](int i) { return i % 5 == 0 ? 300 * kib : 4; };
    for (int i = 0; i < 60; ++i) post(size_for(i), i % 3, i);
    for (int i = 0; i < 60; ++i) {
        const int source = i % 2 == 0 ? MPI_ANY_SOURCE : previous;
        EXPECT_EQ(expect_message(size_for(i), source, i % 4 < 2 ? MPI_ANY_TAG : i % 3, i).MPI_TAG, i % 3);
    }
    finish_sends();
}

TEST_F(Matching, ReceivesMatchInTheOrderPosted) {
    std::array<int, 32> in{};
    std::array<MPI_Request, 32> receives{};
    for (int i = 0; i < 32; ++i) {
        const uint64_t choice = scramble(i) >> 62;
        MPI_Irecv(&in[i], 1, MPI_INT, choice < 2 ? MPI_ANY_SOURCE : previous, choice % 2 == 0 ? MPI_ANY_TAG : 7, comm,
                  &receives[i]);
    }
    MPI_Barrier(comm);
    for (int i = 0; i < 32; ++i) MPI_Send(&i, 1, MPI_INT, next, 7, comm);
    MPI_Waitall(32, receives.data(), MPI_STATUSES_IGNORE);
    for (int i = 0; i < 32; ++i) EXPECT_EQ(in[i], i);
}

TEST_F(Matching, WildcardTakesExtremeTagsButNoCollectiveTraffic) {
    int* largest = nullptr;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &found);
    for (const int tag : {0, *largest}) {
        MPI_Request wildcard = MPI_REQUEST_NULL;
        int value = 1;
        MPI_Irecv(&found, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
        MPI_Bcast(&value, 1, MPI_INT, 0, comm);
        MPI_Barrier(comm);
        MPI_Send(&rank, 1, MPI_INT, next, tag, comm);
        MPI_Status status;
        MPI_Wait(&wildcard, &status);
        EXPECT_EQ(status.MPI_TAG, tag);
        EXPECT_EQ(found, previous);
    }
}

TEST_F(Matching, OnlyMrecvGetsAClaimedMessage) {
    for (const int size : {0, 8, 20 * kib, 4 * mib}) {
        int found = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message, &status);
        EXPECT_FALSE(found);
        MPI_Barrier(comm);
        post(size, 3, 0);
        post(5, 3, 1);
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        EXPECT_EQ(count_of(status), size);
        MPI_Mprobe(previous, 3, comm, &message, &status);
        EXPECT_EQ(count_of(status), size);
        expect_message(5, previous, 3, 1);
        Bytes in(size);
        MPI_Mrecv(in.data(), size, MPI_BYTE, &message, &status);
        EXPECT_EQ(status.MPI_SOURCE, previous);
        EXPECT_TRUE(is_payload(in, size, previous));
        finish_sends();
    }
}

TEST_F(Matching, ImrecvCompletesASynchronousSend) {
    if (route() == Route::provider) GTEST_SKIP() << "mtl/ofi never acknowledges a claimed synchronous send";
    for (const int size : protocol_sizes) {
        post(size, 0, 0, MPI_Issend);
        MPI_Message message = MPI_MESSAGE_NULL;
        for (int found = 0; found == 0;) MPI_Improbe(previous, 0, comm, &found, &message, MPI_STATUS_IGNORE);
        Bytes in(size);
        MPI_Imrecv(in.data(), size, MPI_BYTE, &message, &sends.emplace_back());
        finish_sends();
        EXPECT_TRUE(is_payload(in, size, previous));
    }
}

TEST_F(Matching, ReceiveIsCancelledOrCompletedButNeverBoth) {
    for (int tag = 0; tag < 60; ++tag) {
        const int size = std::data(protocol_sizes)[tag % 3];
        const bool racing = tag >= 3;
        Bytes in(size);
        MPI_Request receive = MPI_REQUEST_NULL;
        MPI_Irecv(in.data(), size, MPI_BYTE, previous, tag, comm, &receive);
        if (racing) post(size, tag, 0);
        if (tag % 2 == 0) MPI_Barrier(comm);
        MPI_Cancel(&receive);
        MPI_Status status;
        MPI_Wait(&receive, &status);
        int cancelled = 0;
        MPI_Test_cancelled(&status, &cancelled);
        EXPECT_TRUE(racing || cancelled != 0);
        EXPECT_TRUE(in == (cancelled != 0 ? Bytes(size) : payload(size, previous)));
        if (racing && cancelled != 0) expect_message(size, previous, tag, 0);
        finish_sends();
    }
}

TEST_F(Matching, TruncationSparesWhatLiesBeyondAndWhatFollows) {
    if (route() == Route::stock) GTEST_SKIP() << "pml/ob1 writes past a truncated receive";
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (const int size : {2, 100, 20 * kib, 4 * mib}) {
        post(size, 0, 0);
        post(size, 0, 1);
        Bytes in(size);
        int error_class = 0;
        MPI_Error_class(MPI_Recv(in.data(), size / 2, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE), &error_class);
        EXPECT_EQ(error_class, MPI_ERR_TRUNCATE);
        EXPECT_EQ(std::count(in.begin() + size / 2, in.end(), 0), size / 2);
        expect_message(size, previous, 0, 1);
        finish_sends();
    }
}

TEST_F(Matching, TruncationCompletesASynchronousSend) {
    if (route() == Route::stock) GTEST_SKIP() << "pml/ob1 writes past a truncated receive";
    if (route() == Route::provider) GTEST_SKIP() << "mtl/ofi never acknowledges a truncated synchronous send";
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (const int size : protocol_sizes) {
        post(size, 0, 0, MPI_Issend);
        char first = 0;
        EXPECT_EQ(MPI_Recv(&first, 1, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
        finish_sends();
    }
}

TEST_F(Matching, IntercommunicatorsAddressTheRemoteGroup) {
    if (ranks == 1) GTEST_SKIP() << "needs two ranks";
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, comm, 1 - rank % 2, 0, &both);
    int others = 0;
    MPI_Comm_remote_size(both, &others);
    for (int to = 0; to < others; ++to) MPI_Isend(&rank, 1, MPI_INT, to, 0, both, &sends.emplace_back());
    int sum = 0;
    for (int i = 0; i < others; ++i) {
        int sender = 0;
        MPI_Status status;
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, both, &status);
        EXPECT_EQ(sender, 2 * status.MPI_SOURCE + 1 - rank % 2);
        sum += sender;
    }
    finish_sends();
    int reduced = 0;
    MPI_Allreduce(&rank, &reduced, 1, MPI_INT, MPI_SUM, both);
    EXPECT_EQ(reduced, sum);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

}  // namespace
}  // namespace yuba::test

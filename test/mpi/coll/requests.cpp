#include <deque>
#include <numeric>

#include "trial.h"

// Nonblocking and persistent collectives, among each other and among messages.
namespace yuba::test {
namespace {

class Requests : public CollectiveTest {
protected:
    Case any_case_in(Form form, Kind kind, int bytes) {
        Case drawn = any_case(kind, bytes);
        drawn.form = form;
        return drawn;
    }

    // Differs from rank to rank.
    std::vector<size_t> own_order(size_t count) {
        std::vector<size_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), std::mt19937_64(random() + rank));
        return order;
    }

    // No rank goes on before the one below it has got here.
    void await_turn() {
        if (rank > 0) MPI_Recv(nullptr, 0, MPI_BYTE, rank - 1, 0, comm, MPI_STATUS_IGNORE);
    }
    void pass_turn() {
        if (rank < ranks - 1) MPI_Ssend(nullptr, 0, MPI_BYTE, rank + 1, 0, comm);
    }
};

TEST_F(Requests, TheFirstOnACommunicatorWaitsForNobody) {
    std::vector<MPI_Comm> copies(collectives.size());
    std::vector<MPI_Request> copying(copies.size());
    for (size_t index = 0; index < copies.size(); ++index) MPI_Comm_idup(comm, &copies[index], &copying[index]);
    MPI_Waitall(static_cast<int>(copying.size()), copying.data(), MPI_STATUSES_IGNORE);
    for (size_t index = 0; index < copies.size(); ++index) {
        Trial trial(any_case_in(Form::nonblocking, collectives[index].kind, any_size()), copies[index]);
        await_turn();
        trial.start();
        pass_turn();
        trial.finish();
        MPI_Comm_free(&copies[index]);
    }
}

TEST_F(Requests, AThousandAreOutstandingAmongBlockingCalls) {
    std::deque<Trial> trials;
    for (int index = 0; index < 1000; ++index) {
        const Kind kind = index % 5 == 0 ? any_kind() : index % 2 == 0 ? Kind::allreduce : Kind::bcast;
        trials.emplace_back(any_case_in(Form::nonblocking, kind, index % 5 == 0 ? any_size() : 16), comm).start();
        if (index % 300 == 299) run(any_case_in(Form::blocking, any_kind(), any_size()));
    }
    for (const size_t index : own_order(trials.size())) trials[index].finish();
}

TEST_F(Requests, AdvanceWhileTheRankWaitsForAMessage) {
    for (const Traits& traits : collectives) {
        Trial trial(any_case_in(random() % 2 == 0 ? Form::nonblocking : Form::persistent, traits.kind, any_size()),
                    comm);
        trial.start();
        await_turn();
        trial.finish();
        pass_turn();
    }
}

TEST_F(Requests, OutliveTheirCommunicatorDatatypeAndOperation) {
    for (const Traits& traits : collectives) {
        MPI_Comm copy = MPI_COMM_NULL;
        MPI_Comm_dup(comm, &copy);
        Element element = numerals();
        element.op = create_numeral_join();
        const Form form = random() % 2 == 0 ? Form::nonblocking : Form::persistent;
        Trial trial({.kind = traits.kind,
                     .form = form,
                     .element = &element,
                     .items = 100,
                     .send_shape = Shape::spaced,
                     .receive_shape = Shape::strided},
                    copy);
        await_turn();
        trial.start();
        MPI_Op_free(&element.op);
        MPI_Comm_free(&copy);
        pass_turn();
        // This would take over the context, if that were free.
        MPI_Comm_dup(comm, &copy);
        run(any_case(traits.kind, any_size()), copy);
        MPI_Comm_free(&copy);
        trial.finish();
    }
}

TEST_F(Requests, RestartAThousandTimesWithNewData) {
    Trial trial({.kind = Kind::allreduce, .form = Form::persistent, .items = 5}, comm);
    for (int round = 0; round < 1000; ++round) {
        trial.start();
        trial.finish();
    }
}

TEST_F(Requests, PersistentOnesStartInAnyOrder) {
    std::deque<Trial> trials;
    for (const Traits& traits : collectives)
        trials.emplace_back(any_case_in(Form::persistent, traits.kind, any_size()), comm);
    for (int round = 0; round < 4 * effort(); ++round) {
        for (const size_t index : own_order(trials.size())) trials[index].start();
        run(any_case_in(Form::blocking, any_kind(), any_size()));
        for (const size_t index : own_order(trials.size())) trials[index].finish();
    }
}

TEST_F(Requests, ShareArraysWithMessages) {
    Trial gather(any_case_in(Form::persistent, Kind::allgather, 40), comm);
    Trial sum(any_case_in(Form::persistent, Kind::allreduce, 40), comm);
    int received = -1;
    std::array<MPI_Request, 4> all = {gather.request, MPI_REQUEST_NULL, sum.request};
    MPI_Recv_init(&received, 1, MPI_INT, previous, 0, comm, &all[1]);
    MPI_Send_init(&rank, 1, MPI_INT, next, 0, comm, &all[3]);
    const std::array<std::function<void()>, 3> ways_to_wait = {
        [&] { MPI_Waitall(4, all.data(), MPI_STATUSES_IGNORE); },
        [&] {
            for (int done = 0; done == 0;) MPI_Testall(4, all.data(), &done, MPI_STATUSES_IGNORE);
        },
        [&] {
            for (int index = 0; index != MPI_UNDEFINED;) MPI_Waitany(4, all.data(), &index, MPI_STATUS_IGNORE);
        },
    };
    for (const auto& wait : ways_to_wait) {
        gather.prepare();
        sum.prepare();
        MPI_Startall(4, all.data());
        wait();
        gather.finish();
        sum.finish();
        EXPECT_EQ(std::exchange(received, -1), previous);
    }
    MPI_Request_free(&all[1]);
    MPI_Request_free(&all[3]);
}

TEST_F(Requests, AWildcardTakesNothingFromACollective) {
    int received = -1;
    MPI_Request wildcard = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
    for (const Traits& traits : collectives) run(any_case(traits.kind, any_size()));
    MPI_Send(&rank, 1, MPI_INT, next, 0, comm);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, previous);
}

TEST_F(Requests, TransfersAdvanceInsideEveryCollective) {
    if (ranks == 1) GTEST_SKIP() << "needs two ranks";
    constexpr int size = 300 * kib;
    const int last = ranks - 1;
    const Bytes sent = payload(size, 0);
    for (const Traits& traits : collectives) {
        Bytes received(size);
        if (rank == 0) MPI_Irecv(received.data(), size, MPI_BYTE, last, 0, comm, &sends.emplace_back());
        if (rank == last) MPI_Ssend(sent.data(), size, MPI_BYTE, 0, 0, comm);
        run({.kind = traits.kind, .root = traits.receiving == Holding::all_one ? last : 0});
        finish_sends();
        if (rank == 0) MPI_Isend(received.data(), size, MPI_BYTE, last, 0, comm, &sends.emplace_back());
        if (rank == last) MPI_Recv(received.data(), size, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        run({.kind = traits.kind, .root = traits.receiving == Holding::all_one ? last : 0});
        finish_sends();
        EXPECT_TRUE(rank != last || received == sent);
    }
}

}  // namespace
}  // namespace yuba::test

#include "fixture.h"

namespace yuba::test {
namespace {

class Sending : public Ring {
protected:
    Sending() { MPI_Buffer_attach(buffer_.data(), static_cast<int>(buffer_.size())); }
    ~Sending() override {
        void* address = nullptr;
        int size = 0;
        MPI_Buffer_detach(&address, &size);
    }

    // The receive is posted before `send` runs, as the ready mode requires.
    void expect_delivery(int size, const std::function<void(Bytes&)>& send) {
        Bytes in(size);
        Bytes out = payload(size, rank);
        MPI_Request receive = MPI_REQUEST_NULL;
        MPI_Irecv(in.data(), size, MPI_BYTE, previous, 0, comm, &receive);
        MPI_Barrier(comm);
        send(out);
        std::ranges::fill(out, 0);
        MPI_Status status;
        MPI_Wait(&receive, &status);
        EXPECT_EQ(count_of(status), size);
        EXPECT_TRUE(is_payload(in, size, previous));
    }

    void expect_restarts(decltype(MPI_Send_init)* prepare) {
        for (const int size : protocol_sizes) {
            Bytes in(size);
            Bytes out(size);
            std::array<MPI_Request, 2> requests{};
            MPI_Recv_init(in.data(), size, MPI_BYTE, previous, 0, comm, &requests.at(0));
            prepare(out.data(), size, MPI_BYTE, next, 0, comm, &requests.at(1));
            for (int round = 0; round < 3; ++round) {
                std::ranges::copy(payload(size, rank + round), out.begin());
                MPI_Start(&requests.at(0));
                MPI_Barrier(comm);
                MPI_Start(&requests.at(1));
                MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
                EXPECT_TRUE(is_payload(in, size, previous + round));
                MPI_Barrier(comm);
            }
            for (MPI_Request& request : requests) MPI_Request_free(&request);
        }
    }

private:
    Bytes buffer_ = Bytes(size_t{8} * mib);
};

TEST_F(Sending, EveryBlockingModeReachesAPostedReceive) {
    for (const auto send : {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend}) {
        for (const int size : threshold_sizes()) {
            expect_delivery(size, [&](Bytes& out) { send(out.data(), size, MPI_BYTE, next, 0, comm); });
        }
    }
}

TEST_F(Sending, EveryNonblockingModeReachesAPostedReceive) {
    for (const auto start : {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend}) {
        for (const int size : protocol_sizes) {
            expect_delivery(size, [&](Bytes& out) {
                start(out.data(), size, MPI_BYTE, next, 0, comm, &sends.emplace_back());
                finish_sends();
            });
        }
    }
}

TEST_F(Sending, MessagesWaitForALateReceive) {
    for (const auto start : {MPI_Isend, MPI_Issend, MPI_Ibsend}) {
        for (const int size : threshold_sizes()) {
            post(size, 0, size, start);
            MPI_Probe(previous, 0, comm, MPI_STATUS_IGNORE);
            expect_message(size, previous, 0, size);
            finish_sends();
            MPI_Barrier(comm);
        }
    }
}

TEST_F(Sending, SynchronousSendWaitsForTheReceive) {
    for (const int size : {0, 8, 20 * kib}) {
        post(size, 0, 0, MPI_Issend);
        MPI_Probe(previous, 0, comm, MPI_STATUS_IGNORE);
        int done = 0;
        for (int poll = 0; poll < 20 && done == 0; ++poll) MPI_Test(sends.data(), &done, MPI_STATUS_IGNORE);
        EXPECT_FALSE(done);
        MPI_Barrier(comm);
        expect_message(size, previous, 0, 0);
        finish_sends();
    }
}

TEST_F(Sending, ReachesSelf) {
    for (const int size : threshold_sizes()) {
        Bytes in(size);
        MPI_Sendrecv(payload(size, 1).data(), size, MPI_BYTE, rank, 0, in.data(), size, MPI_BYTE, rank, 0, comm,
                     MPI_STATUS_IGNORE);
        EXPECT_TRUE(is_payload(in, size, 1));
    }
}

TEST_F(Sending, PersistentRequestsSendFreshDataEachTime) {
    for (const auto prepare : {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init}) expect_restarts(prepare);
}

TEST_F(Sending, PersistentBufferedRequestsSendFreshDataEachTime) {
    if (route() != Route::pml) GTEST_SKIP() << "Open MPI's pmls send wrong data from a persistent buffered request";
    expect_restarts(MPI_Bsend_init);
}

TEST_F(Sending, ActiveRequestsSurviveBeingFreed) {
    for (const auto start : {MPI_Isend, MPI_Issend, MPI_Send_init}) {
        for (const int size : protocol_sizes) {
            post(size, 0, 0, start);
            if (start == MPI_Send_init) MPI_Start(&sends.back());
            MPI_Request_free(&sends.back());
            MPI_Barrier(comm);
            expect_message(size, previous, 0, 0);
            MPI_Barrier(comm);
        }
    }
}

TEST_F(Sending, WantedMessagesPassThousandsOfUnwantedOnes) {
    const auto size_for = [](int tag) { return tag % 30 == 0 ? threshold_sizes()[tag / 30 % 27] : tag % 64; };
    constexpr int messages = 3000;
    for (int tag = 0; tag < messages; ++tag) post(size_for(tag), tag, tag);
    MPI_Barrier(comm);
    for (int tag = messages - 1; tag >= 0; --tag) expect_message(size_for(tag), previous, tag, tag);
    finish_sends();
}

TEST_F(Sending, SmallMessagesNeverCarryStaleBytes) {
    for (int burst = 0; burst < 40; ++burst) {
        for (int size = 1; size <= 512; ++size) post(size, 0, burst + size);
        for (int size = 1; size <= 512; ++size) expect_message(size, previous, 0, burst + size);
        finish_sends();
    }
}

}  // namespace
}  // namespace yuba::test

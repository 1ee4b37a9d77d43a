#include "fixture.h"

namespace yuba::test {
namespace {

// Runs of 7 bytes, so that the engine's pieces end inside them.
constexpr int run = 7;

class Datatypes : public Ring {
protected:
    static Bytes spread(const Bytes& packed, int stride) {
        Bytes bytes(packed.size() / run * stride);
        for (size_t i = 0; i < packed.size(); ++i) bytes[i / run * stride + i % run] = packed[i];
        return bytes;
    }

    static MPI_Datatype strided(int runs, int stride) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Type_vector(runs, run, stride, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        return type;
    }

    // Both types are freed while their transfers are under way.
    void expect_transfer(int size, int send_stride, int receive_stride, bool claim) {
        const int runs = size / run + size % 2;
        const size_t total = static_cast<size_t>(runs) * run;
        const Bytes out = spread(payload(total, rank), send_stride);
        MPI_Datatype type = strided(runs, send_stride);
        MPI_Isend(out.data(), 1, type, next, 0, comm, &sends.emplace_back());
        MPI_Type_free(&type);

        const Bytes expected = spread(payload(total, previous), receive_stride);
        Bytes in(expected.size());
        type = strided(runs, receive_stride);
        if (claim) {
            MPI_Message message = MPI_MESSAGE_NULL;
            MPI_Mprobe(previous, 0, comm, &message, MPI_STATUS_IGNORE);
            MPI_Imrecv(in.data(), 1, type, &message, &sends.emplace_back());
        } else {
            MPI_Irecv(in.data(), 1, type, previous, 0, comm, &sends.emplace_back());
        }
        MPI_Type_free(&type);
        finish_sends();
        EXPECT_TRUE(in == expected) << total << " bytes";
    }
};

TEST_F(Datatypes, SenderGathers) {
    for (const int size : threshold_sizes()) expect_transfer(size, 9, run, false);
}

TEST_F(Datatypes, ReceiverScatters) {
    for (const int size : threshold_sizes()) expect_transfer(size, run, 11, false);
}

TEST_F(Datatypes, BothSidesHaveGaps) {
    for (const int size : protocol_sizes) expect_transfer(size, 9, 11, false);
}

TEST_F(Datatypes, ClaimedMessageIsScattered) {
    if (route() == Route::provider) GTEST_SKIP() << "mtl/ofi never unpacks a claimed message";
    for (const int size : protocol_sizes) expect_transfer(size, 9, 11, true);
}

TEST_F(Datatypes, NegativeLowerBoundIsAppliedOnce) {
    for (const int size : protocol_sizes) {
        const MPI_Aint displacement = -64;
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Type_create_hindexed(1, &size, &displacement, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        const Bytes out = payload(size + 64, rank);
        Bytes in(size + 64);
        MPI_Sendrecv(&out[64], 1, type, next, 0, &in[64], 1, type, previous, 0, comm, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
        Bytes expected = payload(size, previous);
        expected.resize(in.size());
        EXPECT_TRUE(in == expected);
    }
}

}  // namespace
}  // namespace yuba::test

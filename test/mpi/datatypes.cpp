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

// Rows of blocks, of which the last may be longer, so that both Yuba's walk and Open MPI's convertor meet every cut.
TEST_F(Datatypes, RowsOfBlocksInEitherDirection) {
    constexpr int blocks = 1001;
    constexpr int rows = 3;
    for (const int block : {4, 8, 12, 16, 40}) {
        for (const int stride : {block + 4, -2 * block}) {
            for (const int extra : {0, 4}) {
                std::vector<int> lengths(blocks, block / 4);
                lengths.back() += extra / 4;
                std::vector<MPI_Aint> places(blocks);
                for (int i = 0; i < blocks; ++i) places[i] = MPI_Aint{stride} * i;
                const int row = std::abs(stride) * blocks + 64;
                MPI_Datatype of_row = MPI_DATATYPE_NULL;
                MPI_Datatype type = MPI_DATATYPE_NULL;
                if (extra == 0) {
                    MPI_Type_create_hvector(blocks, block / 4, stride, MPI_INT, &of_row);
                } else {
                    MPI_Type_create_hindexed(blocks, lengths.data(), places.data(), MPI_INT, &of_row);
                }
                MPI_Type_create_resized(of_row, 0, row, &type);
                MPI_Type_commit(&type);

                const Bytes out = payload((rows + 1) * row, rank);
                const Bytes theirs = payload(out.size(), previous);
                Bytes in(out.size());
                Bytes expected(out.size());
                for (int at = 0; at < rows * blocks; ++at) {
                    const MPI_Aint start =
                        MPI_Aint{row} * (1 + at / blocks) - (stride > 0 ? row : 0) + places[at % blocks];
                    std::copy_n(&theirs[start], 4 * lengths[at % blocks], &expected[start]);
                }
                const int base = stride > 0 ? 0 : row;
                MPI_Sendrecv(&out[base], rows, type, next, 0, &in[base], rows, type, previous, 0, comm,
                             MPI_STATUS_IGNORE);
                EXPECT_TRUE(in == expected) << "blocks of " << block << " every " << stride << ", extra " << extra;
                MPI_Type_free(&type);
                MPI_Type_free(&of_row);
            }
        }
    }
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

#include <chrono>
#include <complex>
#include <thread>

#include "fixture.h"

namespace yuba::test {
namespace {

class Collectives : public Ring {
protected:
    template <typename T, typename Combine>
    void expect_reduction(MPI_Datatype type, MPI_Op op, Combine combine, int count = 131) {
        // Integers span their whole range. Other values are small, so that every order gives the exact result.
        const auto input = [](int from, int i) {
            const uint64_t bits = scramble(uint64_t{8} * i + from);
            if constexpr (std::is_integral_v<T>) return static_cast<T>(bits >> 62 == 0 ? 0 : bits >> 1 ^ bits << 7);
            return static_cast<T>(static_cast<int>(bits >> 61) - 3);
        };
        const auto out = std::make_unique<T[]>(count + 1);
        const auto in = std::make_unique<T[]>(count + 1);
        for (int i = 0; i < count; ++i) out[i] = input(rank, i);
        MPI_Allreduce(out.get(), in.get(), count, type, op, comm);
        MPI_Allreduce(MPI_IN_PLACE, out.get(), count, type, op, comm);
        int wrong = in[count] != T{};
        for (int i = 0; i < count; ++i) {
            T expected = input(0, i);
            for (int from = 1; from < ranks; ++from) expected = static_cast<T>(combine(expected, input(from, i)));
            wrong += in[i] != expected || out[i] != expected;
        }
        if (wrong != 0) report(type, op, count);
    }

    template <typename T>
    void expect_ordering(MPI_Datatype type) {
        expect_reduction<T>(type, MPI_MIN, std::ranges::min);
        expect_reduction<T>(type, MPI_MAX, std::ranges::max);
    }

    // `Wide` is where the arithmetic is done; for integers it wraps around.
    template <typename T, typename Wide = T>
    void expect_arithmetic(MPI_Datatype type) {
        expect_reduction<T>(type, MPI_SUM, std::plus<Wide>());
        expect_reduction<T>(type, MPI_PROD, std::multiplies<Wide>());
    }

    template <typename T>
    void expect_logic(MPI_Datatype type) {
        expect_reduction<T>(type, MPI_LAND, std::logical_and<bool>());
        expect_reduction<T>(type, MPI_LOR, std::logical_or<bool>());
        expect_reduction<T>(type, MPI_LXOR, std::not_equal_to<bool>());
    }

    template <typename T>
    void expect_integer_operations(std::initializer_list<MPI_Datatype> types) {
        for (MPI_Datatype type : types) {
            expect_ordering<T>(type);
            expect_arithmetic<T, uint64_t>(type);
            expect_logic<T>(type);
            expect_reduction<T>(type, MPI_BAND, std::bit_and<T>());
            expect_reduction<T>(type, MPI_BOR, std::bit_or<T>());
            expect_reduction<T>(type, MPI_BXOR, std::bit_xor<T>());
        }
    }

    static void expect_sum_of_ranks(MPI_Comm over, int offset) {
        const int size = size_of(over);
        int sum = rank_in(over) + offset;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, over);
        EXPECT_EQ(sum, size * (size - 1) / 2 + size * offset);
    }

private:
    static void report(MPI_Datatype type, MPI_Op op, int count) {
        std::array<char, MPI_MAX_OBJECT_NAME> name{};
        int length = 0;
        MPI_Type_get_name(type, name.data(), &length);
        ADD_FAILURE() << "operation " << MPI_Op_c2f(op) << " went wrong on " << count << " of " << name.data();
    }
};

// All hosts of a testbed read one clock.
TEST_F(Collectives, NobodyLeavesABarrierBeforeTheLastHasEntered) {
    const auto now = [] { return int64_t{std::chrono::steady_clock::now().time_since_epoch().count()}; };
    for (int round = 0; round < 3 * ranks; ++round) {
        if (round % ranks == rank) std::this_thread::sleep_for(std::chrono::milliseconds(3));
        int64_t entered = now();
        MPI_Barrier(comm);
        const int64_t left = now();
        MPI_Bcast(&entered, 1, MPI_INT64_T, round % ranks, comm);
        EXPECT_GE(left, entered);
    }
}

TEST_F(Collectives, AllreduceKnowsEveryOperationAndType) {
    expect_integer_operations<int8_t>({MPI_INT8_T, MPI_SIGNED_CHAR});
    expect_integer_operations<uint8_t>({MPI_UINT8_T, MPI_UNSIGNED_CHAR});
    expect_integer_operations<int16_t>({MPI_INT16_T, MPI_SHORT});
    expect_integer_operations<uint16_t>({MPI_UINT16_T, MPI_UNSIGNED_SHORT});
    expect_integer_operations<int32_t>({MPI_INT32_T, MPI_INT});
    expect_integer_operations<uint32_t>({MPI_UINT32_T, MPI_UNSIGNED});
    expect_integer_operations<int64_t>({MPI_INT64_T, MPI_LONG, MPI_LONG_LONG});
    expect_integer_operations<uint64_t>({MPI_UINT64_T, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG});
    expect_reduction<uint8_t>(MPI_BYTE, MPI_BXOR, std::bit_xor<uint8_t>());
    expect_logic<bool>(MPI_C_BOOL);
    expect_ordering<float>(MPI_FLOAT);
    expect_ordering<double>(MPI_DOUBLE);
    expect_ordering<long double>(MPI_LONG_DOUBLE);
    expect_arithmetic<float>(MPI_FLOAT);
    expect_arithmetic<double>(MPI_DOUBLE);
    expect_arithmetic<long double>(MPI_LONG_DOUBLE);
    expect_arithmetic<std::complex<double>>(MPI_C_DOUBLE_COMPLEX);
    expect_arithmetic<std::complex<float>>(MPI_C_FLOAT_COMPLEX);
    for (MPI_Datatype type : {MPI_AINT, MPI_OFFSET, MPI_COUNT}) expect_arithmetic<int64_t, uint64_t>(type);
    expect_arithmetic<int32_t, uint64_t>(MPI_INTEGER);
    expect_arithmetic<float>(MPI_REAL);
    expect_arithmetic<double>(MPI_DOUBLE_PRECISION);
}

TEST_F(Collectives, AllreduceTakesAnyCount) {
    for (const int size : threshold_sizes()) {
        expect_reduction<uint8_t>(MPI_UINT8_T, MPI_BXOR, std::bit_xor<uint8_t>(), size);
        expect_reduction<double>(MPI_DOUBLE, MPI_SUM, std::plus<double>(), size / 8 + size % 2);
    }
}

TEST_F(Collectives, AllreduceGivesEveryRankTheSameBits) {
    for (const int count : {1, 7, 1000, 100'003}) {
        std::vector<double> sums(count);
        for (int i = 0; i < count; ++i) sums[i] = static_cast<double>(scramble(i * ranks + rank) >> i % 50) / 3;
        MPI_Allreduce(MPI_IN_PLACE, sums.data(), count, MPI_DOUBLE, MPI_SUM, comm);
        std::vector<double> first = sums;
        MPI_Bcast(first.data(), count, MPI_DOUBLE, 0, comm);
        EXPECT_TRUE(first == sums) << count;
    }
}

TEST_F(Collectives, UserOperationsKeepRankOrderAndMinlocTheLowestIndex) {
    MPI_Op keep_left = MPI_OP_NULL;
    MPI_Op_create([](void* left, void* right, int* count,
                     MPI_Datatype*) { std::copy_n(static_cast<int*>(left), *count, static_cast<int*>(right)); },
                  /*commute=*/0, &keep_left);
    expect_reduction<int>(MPI_INT, keep_left, [](int left, int) { return left; });
    MPI_Op_free(&keep_left);

    std::pair<double, int> least{rank == 0 ? 2 : 1, rank};
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, comm);
    EXPECT_EQ(least.second, ranks == 1 ? 0 : 1);
}

TEST_F(Collectives, HundredsOfCommunicatorsLiveAtOnce) {
    std::vector<MPI_Comm> parts(300);
    for (int i = 0; i < std::ssize(parts); ++i) {
        const uint64_t choice = scramble(i * ranks + rank) >> 40;
        MPI_Comm_split(comm, static_cast<int>(choice % (i % 3 + 1)), static_cast<int>(choice), &parts[i]);
        expect_sum_of_ranks(parts[i], i);
    }
    for (MPI_Comm& part : parts) {
        MPI_Barrier(part);
        expect_sum_of_ranks(part, 1);
        MPI_Comm_free(&part);
    }
}

TEST_F(Collectives, ReusedContextsInheritNothing) {
    for (int round = 0; round < 200; ++round) {
        MPI_Comm copy = MPI_COMM_NULL;
        MPI_Comm_dup(comm, &copy);
        for (int call = 0; call <= round % 3; ++call) expect_sum_of_ranks(copy, round + call);
        MPI_Comm_free(&copy);
    }
}

TEST_F(Collectives, TransfersAdvanceInsideEveryCollective) {
    if (ranks == 1) GTEST_SKIP() << "needs two ranks";
    std::vector<int> out(ranks);
    std::vector<int> in(ranks);
    const std::vector<std::function<void()>> collectives = {
        [&] { MPI_Barrier(comm); },
        [&] { expect_sum_of_ranks(comm, 0); },
        [&] { MPI_Bcast(in.data(), 1, MPI_INT, ranks - 1, comm); },
        [&] { MPI_Reduce(out.data(), in.data(), 1, MPI_INT, MPI_SUM, 0, comm); },
        [&] { MPI_Gather(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, 0, comm); },
        [&] { MPI_Scatter(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, ranks - 1, comm); },
        [&] { MPI_Allgather(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, comm); },
        [&] { MPI_Alltoall(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, comm); },
        [&] { MPI_Reduce_scatter_block(out.data(), in.data(), 1, MPI_INT, MPI_SUM, comm); },
    };
    constexpr int size = 4 * mib;
    const Bytes sent = payload(size, 0);
    Bytes received(size);
    for (const auto& collective : collectives) {
        if (rank == 0) MPI_Irecv(received.data(), size, MPI_BYTE, ranks - 1, 0, comm, &sends.emplace_back());
        if (rank == ranks - 1) MPI_Ssend(sent.data(), size, MPI_BYTE, 0, 0, comm);
        collective();
        finish_sends();
        if (rank == 0) MPI_Isend(received.data(), size, MPI_BYTE, ranks - 1, 0, comm, &sends.emplace_back());
        if (rank == ranks - 1) MPI_Recv(received.data(), size, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        collective();
        finish_sends();
        EXPECT_TRUE(rank != ranks - 1 || received == sent);
        std::ranges::fill(received, 0);
    }
}

}  // namespace
}  // namespace yuba::test

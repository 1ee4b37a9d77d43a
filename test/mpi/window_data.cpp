#include <complex>
#include <numeric>
#include <random>

#include "window_fixture.h"

// What puts, gets and accumulations move.
namespace yuba::test {
namespace {

TEST_P(Windows, PutAndGetAnySize) {
    constexpr size_t offset = 3;
    open(offset + threshold_sizes().back() + 1);
    MPI_Win_fence(0, window);
    for (const int size : threshold_sizes()) {
        const Bytes out = payload(size, rank + size);
        const uint8_t beyond = memory[offset + size];
        MPI_Win_fence(0, window);
        MPI_Put(out.data(), size, MPI_BYTE, next, at(next, offset), size, MPI_BYTE, window);
        MPI_Win_fence(0, window);
        EXPECT_TRUE(is_payload(memory.subspan(offset, size), size, previous + size));
        EXPECT_EQ(memory[offset + size], beyond);
        Bytes back(size);
        MPI_Get(back.data(), size, MPI_BYTE, next, at(next, offset), size, MPI_BYTE, window);
        MPI_Win_fence(0, window);
        EXPECT_TRUE(is_payload(back, size, rank + size));
    }
}

// A datatype of ints, with where it puts each of them, worked out without MPI.
struct Layout {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    int count = 1;
    int start = 0;  // the index that its buffer's address names
    std::vector<int> indices;
};

// Of rows x columns ints, all below three times that.
Layout random_layout(std::mt19937& random, int rows, int columns) {
    Layout layout;
    const int stride = columns + 1 + static_cast<int>(random() % 2);
    const auto list = [&](auto index_of) {
        for (int i = 0; i < rows * columns; ++i) layout.indices.push_back(index_of(i / columns, i % columns));
    };
    switch (random() % 5) {
        case 0:
            MPI_Type_contiguous(columns, MPI_INT, &layout.type);
            layout.count = rows;
            list([&](int row, int column) { return row * columns + column; });
            break;
        case 1:
            MPI_Type_vector(rows, columns, stride, MPI_INT, &layout.type);
            list([&](int row, int column) { return row * stride + column; });
            break;
        case 2:
            MPI_Type_vector(rows, columns, -stride, MPI_INT, &layout.type);
            layout.start = (rows - 1) * stride;
            list([&](int row, int column) { return layout.start - row * stride + column; });
            break;
        case 3: {  // transposed
            MPI_Datatype line = MPI_DATATYPE_NULL;
            MPI_Type_vector(columns, 1, rows, MPI_INT, &line);
            MPI_Type_create_resized(line, 0, sizeof(int), &layout.type);
            MPI_Type_free(&line);
            layout.count = rows;
            list([&](int row, int column) { return column * rows + row; });
            break;
        }
        default: {
            std::vector<int> firsts(rows);
            for (int row = 0; row < rows; ++row) firsts[row] = row * stride + static_cast<int>(random() % 2);
            std::shuffle(firsts.begin(), firsts.end(), random);
            MPI_Type_create_indexed_block(rows, columns, firsts.data(), MPI_INT, &layout.type);
            list([&](int row, int column) { return firsts[row] + column; });
        }
    }
    MPI_Type_commit(&layout.type);
    return layout;
}

// The larger shapes need several accesses, for their bytes or for the number of their blocks.
TEST_P(Windows, DerivedTypesOnEverySide) {
    constexpr std::array<std::pair<int, int>, 6> shapes{{{1, 1}, {3, 2}, {40, 7}, {2500, 1}, {1100, 17}, {2, 20'000}}};
    open(3 * 40'000 * sizeof(int));
    std::mt19937 random(1);
    for (int round = 0; round < 30; ++round) {
        SCOPED_TRACE(round);
        const int rows = shapes[round % shapes.size()].first;
        const int columns = shapes[round % shapes.size()].second;
        const size_t room = 3 * rows * columns;
        Layout from = random_layout(random, rows, columns);
        Layout to = random_layout(random, rows, columns);
        Layout back = random_layout(random, rows, columns);
        std::vector<int> out(room);
        std::iota(out.begin(), out.end(), rank);
        std::vector<int> fetched(room, -1);
        std::vector<int> got(room, -1);
        std::fill_n(own<int>(), room, -1);
        const MPI_Aint place = at(next, to.start * sizeof(int));

        MPI_Win_fence(0, window);
        MPI_Put(&out[from.start], from.count, from.type, next, place, to.count, to.type, window);
        MPI_Win_fence(0, window);
        MPI_Get_accumulate(&out[from.start], from.count, from.type, &fetched[back.start], back.count, back.type, next,
                           place, to.count, to.type, MPI_SUM, window);
        MPI_Win_fence(0, window);
        MPI_Get(&got[back.start], back.count, back.type, next, place, to.count, to.type, window);
        for (Layout* layout : {&from, &to, &back}) MPI_Type_free(&layout->type);
        MPI_Win_fence(0, window);

        const auto expected = [&](const Layout& layout, int origin, int factor) {
            std::vector<int> values(room, -1);
            for (int i = 0; i < rows * columns; ++i) values[layout.indices[i]] = (from.indices[i] + origin) * factor;
            return values;
        };
        EXPECT_EQ(std::vector(own<int>(), own<int>() + room), expected(to, previous, 2));
        EXPECT_EQ(fetched, expected(back, rank, 1));
        EXPECT_EQ(got, expected(back, rank, 2));
    }
}

template <typename Value>
struct Located {
    Value value;
    int location;
    bool operator==(const Located&) const = default;
};

// Every rank accumulates into the last, off its alignment. The operations commute, and the values keep them exact.
TEST_P(Windows, AccumulateEveryKindOfElement) {
    constexpr int elements = 37;
    constexpr size_t offset = 1;
    open(offset + elements * sizeof(std::complex<long double>));
    const int target = ranks - 1;
    const auto check = [&](MPI_Datatype type, MPI_Op op, auto value_of, auto combine) {
        using T = decltype(value_of(0, 0));
        std::array<T, elements> mine{};
        std::array<T, elements> expected{};
        std::array<T, elements> found{};
        for (int i = 0; i < elements; ++i) {
            mine[i] = value_of(rank, i);
            found[i] = expected[i] = value_of(ranks, i);
            for (int other = 0; other < ranks; ++other)
                expected[i] = static_cast<T>(combine(expected[i], value_of(other, i)));
        }
        const MPI_Aint place = at(target, offset);
        if (rank == 0) MPI_Accumulate(found.data(), elements, type, target, place, elements, type, MPI_REPLACE, window);
        MPI_Win_fence(0, window);
        MPI_Accumulate(mine.data(), elements, type, target, place, elements, type, op, window);
        MPI_Win_fence(0, window);
        MPI_Get_accumulate(nullptr, 0, MPI_DATATYPE_NULL, found.data(), elements, type, target, place, elements, type,
                           MPI_NO_OP, window);
        MPI_Win_fence(0, window);
        EXPECT_TRUE(found == expected) << "elements of " << sizeof(T) << " bytes, operation " << MPI_Op_c2f(op);
    };
    const auto small = [](int rank, int i) { return static_cast<int>(scramble(rank * 100 + i) % 5) - 2; };
    const auto ordered = [&]<typename T>(MPI_Datatype type, T /*zero*/) {
        const auto value_of = [&](int rank, int i) { return static_cast<T>(small(rank, i)); };
        check(type, MPI_SUM, value_of, std::plus());
        check(type, MPI_PROD, value_of, std::multiplies());
        check(type, MPI_MIN, value_of, [](T a, T b) { return std::min(a, b); });
        check(type, MPI_MAX, value_of, [](T a, T b) { return std::max(a, b); });
    };
    const auto complex = [&]<typename T>(MPI_Datatype type, T /*zero*/) {
        const auto value_of = [&](int rank, int i) { return std::complex<T>(small(rank, i), small(rank, i + 50)); };
        check(type, MPI_SUM, value_of, std::plus());
        check(type, MPI_PROD, value_of, std::multiplies());
    };
    const auto located = [&]<typename T>(MPI_Datatype type, T /*zero*/) {
        check(
            type, MPI_MAXLOC,
            [&](int rank, int i) {
                return Located<T>{static_cast<T>(small(rank, i)), rank};
            },
            [](auto a, auto b) { return std::pair(a.value, -a.location) > std::pair(b.value, -b.location) ? a : b; });
    };
    MPI_Win_fence(0, window);
    ordered(MPI_INT8_T, int8_t{});
    ordered(MPI_UNSIGNED_LONG, 0UL);
    ordered(MPI_FLOAT, 0.F);
    ordered(MPI_LONG_DOUBLE, 0.L);
    complex(MPI_C_DOUBLE_COMPLEX, 0.);
    complex(MPI_C_LONG_DOUBLE_COMPLEX, 0.L);
    located(MPI_2INT, 0);
    located(MPI_SHORT_INT, short{});
    located(MPI_DOUBLE_INT, 0.);
    check(MPI_INT, MPI_BXOR, small, std::bit_xor());
    check(MPI_INT, MPI_LAND, small, std::logical_and());
}

TEST_P(Windows, ConcurrentAccumulationsLoseNothing) {
    constexpr int rounds = 40;
    constexpr int elements = 10'000;
    open(sizeof(long double) + elements * sizeof(double));
    const std::vector<double> ones(elements, 1);
    const long double one = 1;
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < rounds; ++round) {
        MPI_Accumulate(&one, 1, MPI_LONG_DOUBLE, 0, at(0), 1, MPI_LONG_DOUBLE, MPI_SUM, window);
        MPI_Accumulate(ones.data(), elements, MPI_DOUBLE, 0, at(0, sizeof one), elements, MPI_DOUBLE, MPI_SUM, window);
    }
    MPI_Win_unlock_all(window);
    MPI_Barrier(comm);
    if (rank != 0) return;
    EXPECT_EQ(*own<long double>(), rounds * ranks);
    EXPECT_EQ(std::count(own<double>(sizeof one), own<double>(sizeof one) + elements, rounds * ranks), elements);
}

// The pairs need several accesses, and their six bytes divide none of the engine's limits.
TEST_P(Windows, NobodySeesHalfOfAPair) {
    constexpr int pairs = 12'000;
    using Pair = Located<short>;
    open(pairs * sizeof(Pair));
    MPI_Win_lock_all(0, window);
    for (int round = 1; round <= 4; ++round) {
        const int mark = round * ranks + rank;
        const std::vector<Pair> mine(pairs, {static_cast<short>(mark), mark});
        std::vector<Pair> before(pairs, {-1, -2});
        MPI_Get_accumulate(mine.data(), pairs, MPI_SHORT_INT, before.data(), pairs, MPI_SHORT_INT, 0, at(0), pairs,
                           MPI_SHORT_INT, MPI_REPLACE, window);
        MPI_Win_flush(0, window);
        EXPECT_EQ(std::ranges::count_if(before, [](Pair pair) { return pair.value == pair.location; }), pairs);
    }
    MPI_Win_unlock_all(window);
}

TEST_P(Windows, AccumulationsKeepTheirOrder) {
    constexpr int elements = 50'000;
    open(elements * sizeof(int64_t));
    const std::vector<int64_t> fives(elements, 5);
    const int64_t three = 3;
    const size_t last = (elements - 1) * sizeof(int64_t);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Accumulate(fives.data(), elements, MPI_INT64_T, next, at(next), elements, MPI_INT64_T, MPI_REPLACE, window);
    MPI_Accumulate(&three, 1, MPI_INT64_T, next, at(next, last), 1, MPI_INT64_T, MPI_PROD, window);
    EXPECT_EQ(fetch_and_op(MPI_NO_OP, 0, next, last), 15);
    MPI_Win_unlock(next, window);
}

TEST_P(Windows, AFetchFromTheOwnRankIsOverAtOnce) {
    open(sizeof(int));
    *own<int>() = 7;
    int before = 0;
    MPI_Win_fence(0, window);
    MPI_Fetch_and_op(&ranks, &before, MPI_INT, rank, at(rank), MPI_SUM, window);
    EXPECT_EQ(before, 7);
    MPI_Win_fence(0, window);
}

TEST_P(Windows, EachTicketIsDrawnOnce) {
    constexpr int draws = 50;
    open(2 * sizeof(int64_t));
    std::vector<int64_t> added(draws * ranks);
    std::vector<int64_t> swapped(draws * ranks);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (int64_t draw = 0, seen = 0; draw < draws; ++draw) {
        ++added.at(fetch_and_op(MPI_SUM, 1, 0));
        for (int64_t guess = -1; guess != seen;) {
            guess = seen;
            const int64_t successor = guess + 1;
            MPI_Compare_and_swap(&successor, &seen, &seen, MPI_INT64_T, 0, at(0, sizeof seen), window);
            MPI_Win_flush(0, window);
        }
        ++swapped.at(seen);
    }
    MPI_Win_unlock_all(window);
    for (auto* tickets : {&added, &swapped}) {
        MPI_Allreduce(MPI_IN_PLACE, tickets->data(), draws * ranks, MPI_INT64_T, MPI_SUM, comm);
        EXPECT_EQ(std::ranges::count(*tickets, 1), draws * ranks);
    }
}

// More than a window keeps under way, from a buffer that changes after each local completion.
TEST_P(Windows, ManyPutsInOneEpoch) {
    constexpr int puts = 5000;
    constexpr int size = 4 * kib;
    open(size_t{puts} * size);
    Bytes out(size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    for (int i = 0; i < puts; ++i) {
        std::ranges::fill(out, i);
        MPI_Put(out.data(), size, MPI_BYTE, next, at(next, i * size), size, MPI_BYTE, window);
        MPI_Win_flush_local(next, window);
    }
    MPI_Win_unlock(next, window);
    MPI_Barrier(comm);
    for (int i = 0; i < puts; ++i) ASSERT_EQ(std::ranges::count(memory.subspan(i * size, size), uint8_t(i)), size);
}

TEST_P(Windows, RequestsGiveBuffersBack) {
    open(mib + 1);
    MPI_Win_lock_all(0, window);
    for (const int size : protocol_sizes) {
        Bytes bytes = payload(size, rank);
        std::array<MPI_Request, 2> requests{};
        MPI_Rput(bytes.data(), size, MPI_BYTE, next, at(next), size, MPI_BYTE, window, requests.data());
        MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
        std::ranges::fill(bytes, 0);
        MPI_Win_flush(next, window);

        Bytes fetched(size);
        MPI_Rget(bytes.data(), size, MPI_BYTE, next, at(next), size, MPI_BYTE, window, requests.data());
        MPI_Rget_accumulate(nullptr, 0, MPI_BYTE, fetched.data(), size, MPI_BYTE, next, at(next), size, MPI_BYTE,
                            MPI_NO_OP, window, &requests[1]);
        for (int done = 0; done == 0;) MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
        EXPECT_TRUE(is_payload(bytes, size, rank));
        EXPECT_TRUE(is_payload(fetched, size, rank));

        MPI_Raccumulate(bytes.data(), size, MPI_BYTE, next, at(next), size, MPI_BYTE, MPI_BXOR, window,
                        requests.data());
        MPI_Request_free(requests.data());
        MPI_Win_flush(next, window);
        MPI_Barrier(comm);
        EXPECT_EQ(std::ranges::count(memory.first(size), 0), size);
        MPI_Barrier(comm);
    }
    MPI_Win_unlock_all(window);
}

}  // namespace
}  // namespace yuba::test

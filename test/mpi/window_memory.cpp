#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include "window_fixture.h"

// Where a window's memory is, and what lies outside it.
namespace yuba::test {
namespace {

// A dynamic window learns of it at the next synchronisation.
TEST_P(Windows, AccessOutsideTheWindowIsRefused) {
    constexpr int size = 64;
    open(size);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Datatype backwards = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    std::array<int, 2> pair{1, 1};
    const auto outcome = [&](int result) {
        return error_class(result != MPI_SUCCESS ? result : MPI_Win_flush(next, window));
    };
    MPI_Win_lock_all(0, window);
    for (const auto& [type, count, offset] : {std::tuple(MPI_INT, 2, size - 7), {backwards, 1, 0}}) {
        const MPI_Aint place = at(next, offset);
        EXPECT_EQ(outcome(MPI_Put(pair.data(), 2, MPI_INT, next, place, count, type, window)), MPI_ERR_RMA_RANGE);
        EXPECT_EQ(outcome(MPI_Get(pair.data(), 2, MPI_INT, next, place, count, type, window)), MPI_ERR_RMA_RANGE);
        EXPECT_EQ(outcome(MPI_Accumulate(pair.data(), 2, MPI_INT, next, place, count, type, MPI_SUM, window)),
                  MPI_ERR_RMA_RANGE);
    }
    EXPECT_EQ(outcome(MPI_Put(pair.data(), 1, MPI_INT, next, INTPTR_MAX, 1, MPI_INT, window)), MPI_ERR_RMA_RANGE);
    EXPECT_EQ(outcome(MPI_Put(pair.data(), 2, MPI_INT, next, at(next), 1, MPI_INT, window)), MPI_ERR_TRUNCATE);
    EXPECT_EQ(outcome(MPI_Fetch_and_op(pair.data(), &pair[1], MPI_FLOAT, next, at(next), MPI_BOR, window)), MPI_ERR_OP);
    EXPECT_EQ(fetch_and_op(MPI_NO_OP, 0, next, size - 8), 0);
    MPI_Win_unlock_all(window);
    MPI_Barrier(comm);
    EXPECT_EQ(std::ranges::count(memory, 0), size);
    MPI_Type_free(&backwards);
}

using WindowMemory = Ring;

TEST_F(WindowMemory, EachRankHasItsOwnSizeAndUnit) {
    const auto unit_of = [](int target) { return 4 * (target + 1); };
    std::vector<int> ints(rank == 0 ? 0 : 3 * (rank + 1));
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(ints.data(), static_cast<MPI_Aint>(ints.size() * sizeof(int)), unit_of(rank), MPI_INFO_NULL, comm,
                   &window);
    MPI_Win_fence(0, window);
    if (next != 0) MPI_Put(&next, 1, MPI_INT, next, 2, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    std::vector<int> expected(ints.size());
    if (rank != 0) expected[2 * (rank + 1)] = rank;
    EXPECT_EQ(ints, expected);
}

TEST_F(WindowMemory, SharedPartsFollowEachOther) {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    const int mate = rank_in(host);
    const int mates = size_of(host);
    int* own = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate_shared(static_cast<MPI_Aint>(mate * sizeof(int)), sizeof(int), MPI_INFO_NULL, host, &own, &window);
    std::fill_n(own, mate, mate);
    MPI_Win_fence(0, window);

    MPI_Aint size = -1;
    int unit = 0;
    const int* first = nullptr;
    MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, &first);
    EXPECT_EQ(size, mates == 1 ? 0 : sizeof(int));
    std::vector<int> expected;
    for (int other = 0; other < mates; ++other) expected.insert(expected.end(), other, other);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), first));

    const pid_t child = fork();
    if (child == 0) _exit(std::equal(expected.begin(), expected.end(), first) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    MPI_Win_free(&window);
    MPI_Comm_free(&host);
}

TEST_F(WindowMemory, AnEmptyPartThatNeedNotAdjoinHasNoAddress) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "alloc_shared_noncontig", "true");
    void* base = &hints;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate_shared(0, 1, hints, MPI_COMM_SELF, &base, &window);
    EXPECT_EQ(base, nullptr);
    MPI_Win_free(&window);
    MPI_Info_free(&hints);
}

TEST_F(WindowMemory, OneDatatypeReachesSeveralAttachments) {
    constexpr int regions = 100;
    std::vector<int> ints(2 * regions);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    for (int i = 0; i < regions; ++i) EXPECT_EQ(MPI_Win_attach(window, &ints[2 * i], sizeof(int)), MPI_SUCCESS);
    EXPECT_EQ(error_class(MPI_Win_attach(window, &ints[1], 2 * sizeof(int))), MPI_ERR_RMA_ATTACH);
    EXPECT_EQ(error_class(MPI_Win_detach(window, &ints[1])), MPI_ERR_BASE);
    MPI_Aint start = 0;
    MPI_Get_address(ints.data(), &start);
    MPI_Sendrecv_replace(&start, 1, MPI_AINT, previous, 0, next, 0, comm, MPI_STATUS_IGNORE);
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(regions, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    const std::vector<int> sevens(regions, 7);

    MPI_Win_fence(0, window);
    MPI_Put(sevens.data(), regions, MPI_INT, next, start, 1, every_other, window);
    EXPECT_EQ(MPI_Win_fence(0, window), MPI_SUCCESS);
    for (int i = 0; i < 2 * regions; ++i) EXPECT_EQ(ints[i], i % 2 == 0 ? 7 : 0);

    MPI_Win_detach(window, ints.data());
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next, start, 1, MPI_INT, window);
    EXPECT_EQ(error_class(MPI_Win_fence(0, window)), MPI_ERR_RMA_RANGE);
    EXPECT_EQ(ints[0], 7);
    MPI_Type_free(&every_other);
    MPI_Win_free(&window);
}

TEST_F(WindowMemory, AShortageOnOneRankFailsAll) {
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    const MPI_Aint size = rank == ranks - 1 ? MPI_Aint{1} << 60U : 8;
    EXPECT_EQ(error_class(MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, &base, &window)), MPI_ERR_WIN);
}

TEST_F(WindowMemory, AWindowHoldsNoDescriptor) {
    const auto descriptors = [] {
        return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/fd"), [](const auto& entry) {
            std::error_code gone;
            return std::filesystem::read_symlink(entry, gone).string().find("yuba-window") != std::string::npos;
        });
    };
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &base, &window);
    EXPECT_EQ(descriptors(), 0);
    MPI_Win_free(&window);
}

// The window stays open, for MPI_Finalize to free.
TEST_F(WindowMemory, AFileIsWrittenCollectivelyFromAWindow) {
    constexpr int size = 100 * kib;
    uint8_t* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, &base, &window);
    MPI_Win_fence(0, window);
    const Bytes out = payload(size, next);
    MPI_Put(out.data(), size, MPI_BYTE, next, 0, size, MPI_BYTE, window);
    MPI_Win_fence(0, window);

    MPI_File file = MPI_FILE_NULL;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    ASSERT_EQ(MPI_File_open(comm, "window.data", mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_write_at_all(file, MPI_Offset{rank} * size, base, size, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    Bytes back(size);
    MPI_File_read_at_all(file, MPI_Offset{next} * size, back.data(), size, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    EXPECT_EQ(back, out);
}

}  // namespace
}  // namespace yuba::test

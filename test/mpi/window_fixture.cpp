#include "window_fixture.h"

namespace yuba::test {

bool is_one_host() {
    static const bool answer = [] {
        MPI_Comm host = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        const int size = size_of(host);
        MPI_Comm_free(&host);
        return size == size_of(MPI_COMM_WORLD);
    }();
    return answer;
}

int error_class(int code) {
    int found = MPI_SUCCESS;
    MPI_Error_class(code, &found);
    return found;
}

void Windows::SetUp() {
    if (GetParam() == MPI_WIN_FLAVOR_SHARED && !is_one_host()) GTEST_SKIP() << "needs a single host";
}

void Windows::open(size_t size) {
    close();
    const int flavor = GetParam();
    const int64_t served = counter("windows");
    const int64_t mapped = counter("mapped_windows");
    const auto bytes = static_cast<MPI_Aint>(size);
    storage_.resize(size);
    uint8_t* base = storage_.data();
    MPI_Aint start = 0;
    if (flavor == MPI_WIN_FLAVOR_CREATE) MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, comm, &window);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE) MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &base, &window);
    if (flavor == MPI_WIN_FLAVOR_SHARED) MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, comm, &base, &window);
    if (flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
        MPI_Win_attach(window, base, bytes);
        MPI_Get_address(base, &start);
    }
    memory = {base, size};
    std::ranges::fill(memory, 0);
    starts_.resize(ranks);
    MPI_Allgather(&start, 1, MPI_AINT, starts_.data(), 1, MPI_AINT, comm);

    if (route() == Route::stock) return;
    EXPECT_EQ(counter("windows"), served + 1);
    const bool needs_no_messages =
        flavor == MPI_WIN_FLAVOR_CREATE ? ranks == 1 : flavor != MPI_WIN_FLAVOR_DYNAMIC && is_one_host();
    EXPECT_EQ(counter("mapped_windows") - mapped, needs_no_messages ? 1 : 0);
}

void Windows::close() {
    if (window == MPI_WIN_NULL) return;
    EXPECT_EQ(MPI_Win_free(&window), MPI_SUCCESS);
}

int64_t Windows::fetch_and_op(MPI_Op op, int64_t operand, int target, size_t offset) const {
    int64_t before = -1;
    MPI_Fetch_and_op(&operand, &before, MPI_INT64_T, target, at(target, offset), op, window);
    MPI_Win_flush(target, window);
    return before;
}

std::string name_of_flavor(const testing::TestParamInfo<int>& flavor) {
    return std::array{"create", "allocate", "dynamic", "shared"}.at(flavor.index);
}

INSTANTIATE_TEST_SUITE_P(Flavor, Windows,
                         testing::Values(MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_DYNAMIC,
                                         MPI_WIN_FLAVOR_SHARED),
                         name_of_flavor);

}  // namespace yuba::test

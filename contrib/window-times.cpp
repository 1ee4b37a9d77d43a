// Times one-sided operations from rank 0 to rank 1, which waits in a barrier. Builds with any MPI.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

constexpr int mebibyte = 1 << 20;
constexpr int target = 1;

// The median of several batches, in microseconds.
double time_of(const std::function<void()>& operation) {
    constexpr double batch_seconds = 0.01;
    std::array<double, 9> batches{};
    for (double& batch : batches) {
        const double start = MPI_Wtime();
        int calls = 0;
        for (int step = 1; MPI_Wtime() - start < batch_seconds; step *= 2) {
            for (int i = 0; i < step; ++i) operation();
            calls += step;
        }
        batch = (MPI_Wtime() - start) / std::max(calls, 1) * 1e6;
    }
    std::ranges::sort(batches);
    return batches[batches.size() / 2];
}

void time_operations(const char* flavor, MPI_Win window) {
    std::vector<double> in(mebibyte / sizeof(double));
    const std::vector<double> out(in.size(), 1);
    const auto report = [&](const char* name, int bytes, const std::function<void()>& operation) {
        std::printf("%-9s %-14s %8d %10.3f\n", flavor, name, bytes, time_of(operation));
    };
    const auto report_flushed = [&](const char* name, int bytes, const std::function<void()>& operation) {
        report(name, bytes, [&] { operation(), MPI_Win_flush(target, window); });
    };
    const auto put = [&](int count) { MPI_Put(out.data(), count, MPI_DOUBLE, target, 0, count, MPI_DOUBLE, window); };

    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
    for (const int bytes : {8, mebibyte}) {
        const int count = bytes / static_cast<int>(sizeof(double));
        report_flushed("put", bytes, [&] { put(count); });
        report_flushed("get", bytes,
                       [&] { MPI_Get(in.data(), count, MPI_DOUBLE, target, 0, count, MPI_DOUBLE, window); });
        report_flushed("accumulate", bytes, [&] {
            MPI_Accumulate(out.data(), count, MPI_DOUBLE, target, 0, count, MPI_DOUBLE, MPI_SUM, window);
        });
        report_flushed("get-accumulate", bytes, [&] {
            MPI_Get_accumulate(out.data(), count, MPI_DOUBLE, in.data(), count, MPI_DOUBLE, target, 0, count,
                               MPI_DOUBLE, MPI_SUM, window);
        });
    }
    const long one = 1;
    long before = 0;
    report_flushed("fetch-and-op", 8, [&] { MPI_Fetch_and_op(&one, &before, MPI_LONG, target, 0, MPI_SUM, window); });
    constexpr int column = 1000;
    report_flushed("1000-puts", 8 * column, [&] {
        for (int i = 0; i < column; ++i) put(1);
    });
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(column, 1, 16, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    report_flushed("strided-put", 8 * column,
                   [&] { MPI_Put(out.data(), column, MPI_DOUBLE, target, 0, 1, strided, window); });
    MPI_Type_free(&strided);
    MPI_Win_unlock(target, window);

    report("locked-put", 8, [&] {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
        put(1);
        MPI_Win_unlock(target, window);
    });
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks <= target) {
        std::fputs("window-times needs two ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) std::printf("%-9s %-14s %8s %10s\n", "window", "operation", "bytes", "us");

    std::vector<char> storage(mebibyte);
    for (const bool allocates : {true, false}) {
        char* base = storage.data();
        MPI_Win window = MPI_WIN_NULL;
        if (allocates) {
            MPI_Win_allocate(mebibyte, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
        } else {
            MPI_Win_create(base, mebibyte, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        }
        std::fill_n(base, mebibyte, 0);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) time_operations(allocates ? "allocated" : "created", window);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_free(&window);
    }
    MPI_Finalize();
}

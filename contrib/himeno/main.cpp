#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>
#include <stdexcept>

#include "options.h"
#include "solver.h"

namespace yuba::himeno {
namespace {

constexpr int bad_usage = 2;

struct Measurement {
    int sweeps;
    double seconds;  // of the slowest rank
    float residual;
};

bool is_first(MPI_Comm comm) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank == 0;
}

Measurement measure(Solver& solver, MPI_Comm comm, int sweeps) {
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    float residual = 0;
    for (int sweep = 0; sweep < sweeps; ++sweep) residual = solver.sweep();
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    return {sweeps, seconds, residual};
}

// Rehearses until the pace is known. All ranks see the same times, so they agree.
int sweeps_for_a_few_seconds(Solver& solver, MPI_Comm comm) {
    constexpr double rehearsal_seconds = 0.1;
    constexpr double wanted_seconds = 3;
    for (int sweeps = 1;; sweeps *= 2) {
        const double seconds = measure(solver, comm, sweeps).seconds;
        if (seconds >= rehearsal_seconds) return std::max(1, static_cast<int>(sweeps * wanted_seconds / seconds));
    }
}

// Only some ranks may run short, so this cannot unwind through the collective calls of destructors.
void abort_for_lack_of_memory() {
    std::cerr << "yuba-himeno: the grid does not fit in memory; choose a smaller --size\n";
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

void benchmark(const Options& options) {
    const Block block(MPI_COMM_WORLD, options.grid);
    if (block.empty()) return;
    Solver solver(block);
    const int sweeps = options.sweeps ? *options.sweeps : sweeps_for_a_few_seconds(solver, block.comm());
    const Measurement result = measure(solver, block.comm(), sweeps);
    if (!is_first(block.comm())) return;

    std::printf("grid %dx%dx%d\n", block.grid()[0], block.grid()[1], block.grid()[2]);
    std::printf("blocks %dx%dx%d\n", block.blocks()[0], block.blocks()[1], block.blocks()[2]);
    std::printf("sweeps %d\n", result.sweeps);
    std::printf("seconds %.6f\n", result.seconds);
    std::printf("residual %.6e\n", result.residual);
    std::printf("mflops %.1f\n", solver.operations_per_sweep() * result.sweeps / result.seconds / 1e6);
}

int run(std::span<char* const> arguments) {
    try {
        const Options options = parse_options(arguments);
        if (!options.help) {
            benchmark(options);
        } else if (is_first(MPI_COMM_WORLD)) {
            std::cout << usage;
        }
        return EXIT_SUCCESS;
    } catch (const std::invalid_argument& error) {
        if (is_first(MPI_COMM_WORLD)) std::cerr << "yuba-himeno: " << error.what() << '\n';
        return bad_usage;
    }
}

}  // namespace
}  // namespace yuba::himeno

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    std::set_new_handler(yuba::himeno::abort_for_lack_of_memory);
    const int status = yuba::himeno::run({argv + 1, argv + argc});
    MPI_Finalize();
    return status;
}

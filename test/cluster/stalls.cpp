#include <array>

#include "scenario.h"

#if OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Barrier_init MPIX_Barrier_init  // NOLINT(readability-identifier-naming)
#endif

// Four ranks stall in one way after another. The script lets each stall end, by a flag, once it has seen the report.
namespace yuba::test {
namespace {

MPI_Comm named_copy(const Job& job, const char* name, int key = 0) {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_split(job.comm, 0, key, &copy);
    MPI_Comm_set_name(copy, name);
    MPI_Barrier(copy);
    return copy;
}

void await_flag_in_mpi(const Job& job, const std::string& name) {
    for (int found = 0; !is_raised(name); sleep_ms(1)) MPI_Iprobe(0, 0, job.comm, &found, MPI_STATUS_IGNORE);
}

// Rank 2 computes instead of entering the job's very first collective.
void miss_a_barrier(const Job& job) {
    if (job.rank == 2) await_flag("barrier");
    MPI_Barrier(job.comm);
}

// Rank 0 waits for rank 1. The other two have done their part, freed the communicator, and compute.
void leave_a_gather(const Job& job) {
    MPI_Comm rows = named_copy(job, "rows", -job.rank);
    const std::array counts = {1, 1, 1, 1};
    const std::array places = {0, 1, 2, 3};
    std::array<int, 4> gathered{};
    if (job.rank == 1) await_flag_in_mpi(job, "gather");
    MPI_Gatherv(&job.rank, 1, MPI_INT, gathered.data(), counts.data(), places.data(), MPI_INT, 3, rows);
    MPI_Comm_free(&rows);
    await_flag("gather");
    require(job.rank != 0 || gathered == std::array{3, 2, 1, 0}, "the gather ends well after the report");
}

// Rank 0 misses a nonblocking call, and rank 3 the second start of a persistent one.
void miss_requests(const Job& job) {
    MPI_Request request = MPI_REQUEST_NULL;
    int sum = 1;
    if (job.rank == 0) await_flag_in_mpi(job, "nonblocking");
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, job.comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(sum == job.ranks, "the sum is right after the report");

    MPI_Barrier_init(job.comm, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; ++round) {
        if (job.rank == 3 && round == 1) await_flag_in_mpi(job, "persistent");
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

// The argument "all" adds the stalls that take pml/yuba to explain in full.
const Scenario stalls("stalls", [](std::string_view argument) {
    const Job job;
    miss_a_barrier(job);
    if (argument != "all") return;
    leave_a_gather(job);
    miss_requests(job);
});

// These never end.
const Scenario wrong_root("wrong-root", [](std::string_view) {
    const Job job;
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, job.rank == 2 ? 3 : 0, job.comm);
    await_flag("never");
});

const Scenario crossed("crossed-collectives", [](std::string_view) {
    const Job job;
    MPI_Comm columns = named_copy(job, "columns");
    int value = 0;
    if (job.rank == 3) MPI_Barrier(columns);
    if (job.rank == 2) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, job.comm);
    MPI_Barrier(job.comm);
    await_flag("never");
});

}  // namespace
}  // namespace yuba::test

#include <sys/resource.h>

#include <fstream>

#include "scenario.h"

namespace yuba::test {
namespace {

int64_t peak_memory() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * kib;
}

// What this process holds in Yuba's segments, with each page divided among the processes that map it.
int64_t share_of_segments() {
    std::ifstream mappings("/proc/self/smaps");
    int64_t total = 0;
    bool ours = false;
    for (std::string line; std::getline(mappings, line);) {
        if (line.find("memfd:yuba-") != std::string::npos) ours = true;
        if (ours && line.starts_with("Pss:")) total += std::stoll(line.substr(4)) * kib;
        if (line.starts_with("VmFlags:")) ours = false;
    }
    return total;
}

// With "fill", rank 0 uses up /dev/shm once the job has started.
const Scenario alltoall("alltoall", [](std::string_view argument) {
    const Job job;
    if (argument == "fill" && job.rank == 0) std::ofstream("/dev/shm/filler") << std::ifstream("/dev/zero").rdbuf();
    MPI_Barrier(job.comm);
    job.exchange(mib);
    MPI_Barrier(job.comm);
    int64_t shared = share_of_segments();
    MPI_Allreduce(MPI_IN_PLACE, &shared, 1, MPI_INT64_T, MPI_SUM, job.comm);
    require(shared > 0 && shared <= int64_t{4} * mib * job.ranks, "shared memory is at most 4 MiB a rank");
});

const Scenario flood("flood", [](std::string_view) {
    const Job job;
    const int64_t before = peak_memory();
    constexpr int messages = 100'000;
    if (job.rank == 0) {
        for (int i = 0; i < messages; ++i) job.send(1, kib, i);
    } else if (job.rank == 1) {
        job.expect(2, 8);
        for (int i = 0; i < messages; ++i) job.expect(0, kib, i);
    } else {
        sleep_ms(500);
        job.send(1, 8);
    }
    require(peak_memory() - before < int64_t{16} * mib, "memory levels off");
});

// Rank 1 takes messages in for a while without receiving any, while the others run ahead.
const Scenario run_ahead("run-ahead", [](std::string_view collective) {
    const Job job;
    const int64_t before = peak_memory();
    for (int poll = 0, found = 0; job.rank == 1 && poll < 3000; ++poll) {
        MPI_Iprobe(0, 0, job.comm, &found, MPI_STATUS_IGNORE);
        if (poll % 10 == 0) sleep_ms(1);
    }
    std::vector<int64_t> in(job.ranks);
    for (int64_t call = 0; call < 200'000; ++call) {
        if (collective == "bcast") {
            in[0] = job.rank == 0 ? call : -1;
            MPI_Bcast(in.data(), 1, MPI_INT64_T, 0, job.comm);
        } else if (collective == "reduce") {
            MPI_Reduce(&call, in.data(), 1, MPI_INT64_T, MPI_MAX, 1, job.comm);
        } else {
            MPI_Gather(&call, 1, MPI_INT64_T, in.data(), 1, MPI_INT64_T, 1, job.comm);
        }
        require(job.rank != 1 || in[0] == call, "each call gets its own value");
    }
    require(peak_memory() - before < int64_t{16} * mib, "memory stays flat");
});

const Scenario huge("huge", [](std::string_view) {
    const Job job;
    constexpr int past_2_gib = (1 << 28) + 1;
    constexpr int past_4_gib = (1 << 29) + 1;
    auto* values = static_cast<double*>(map_memory(past_4_gib * sizeof(double)));
    for (const int count : {past_2_gib, past_4_gib}) {
        for (int i = 0; job.rank == 0 && i < count; ++i) values[i] = i - count;
        if (count == past_2_gib) {
            MPI_Bcast(values, count, MPI_DOUBLE, 0, job.comm);
        } else if (job.rank == 0) {
            MPI_Send(values, count, MPI_DOUBLE, 1, 0, job.comm);
        } else {
            MPI_Status status;
            MPI_Recv(values, count, MPI_DOUBLE, 0, 0, job.comm, &status);
            require(count_of(status, MPI_DOUBLE) == count, "the count is exact");
        }
        int wrong = 0;
        for (int i = 0; job.rank == 1 && i < count; ++i) wrong += static_cast<int>(values[i] != i - count);
        require(wrong == 0, "every element arrives");
    }
});

}  // namespace
}  // namespace yuba::test

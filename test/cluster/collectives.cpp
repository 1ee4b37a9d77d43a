#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>

#include "scenario.h"

namespace yuba::test {
namespace {

void require_yubas(const auto& collective) {
    const int64_t before = counter("collectives");
    collective();
    require(route() == Route::stock || counter("collectives") > before, "Yuba runs the collective");
}

void check_sum_over(MPI_Comm comm, int offset) {
    const int size = size_of(comm);
    int sum = rank_in(comm) + offset;
    require_yubas([&] { MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm); });
    require(sum == size * (size - 1) / 2 + size * offset, "the sum is right");
}

// The ranks start one after another. Then all but one stay out of MPI until that one has seen the call end.
void finish_unattended(const Job& job, const std::string& name, int watcher, bool ascending, const auto& start) {
    const int place = ascending ? job.rank : job.ranks - 1 - job.rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (place > 0) await_flag(name + ".begun." + std::to_string(place - 1));
    start(&request);
    raise_flag(name + ".begun." + std::to_string(place));
    if (job.rank != watcher) await_flag(name + ".ended");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (job.rank == watcher) raise_flag(name + ".ended");
}

const Scenario unattended("unattended", [](std::string_view) {
    const Job job;
    MPI_Barrier(job.comm);
    for (int turn = 0; turn < 2 * job.ranks; ++turn) {
        const auto run = [&](const char* name, const auto& start) {
            require_yubas([&] { finish_unattended(job, name + std::to_string(turn), turn / 2, turn % 2 == 0, start); });
        };
        run("barrier", [&](MPI_Request* request) { MPI_Ibarrier(job.comm, request); });
        std::array<double, 8> sums{};
        std::array<int, 3> greatest{};
        sums.fill(job.rank + turn);
        greatest.fill(job.rank + turn);
        if (turn % 4 < 2) {
            run("sum", [&](MPI_Request* request) {
                MPI_Iallreduce(MPI_IN_PLACE, sums.data(), 8, MPI_DOUBLE, MPI_SUM, job.comm, request);
            });
            require(std::ranges::count(sums, job.ranks * (job.ranks - 1 + 2 * turn) / 2) == 8, "the sums are right");
        } else {
            run("max", [&](MPI_Request* request) {
                MPI_Iallreduce(MPI_IN_PLACE, greatest.data(), 3, MPI_INT, MPI_MAX, job.comm, request);
            });
            require(std::ranges::count(greatest, job.ranks - 1 + turn) == 3, "the maxima are right");
        }
    }
});

struct Holdings {
    int64_t resident_pages = 0;
    ptrdiff_t descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    ptrdiff_t mappings = 0;

    Holdings() {
        int64_t all_pages = 0;
        std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
        std::ifstream maps("/proc/self/maps");
        mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
    }
};

// The argument is the number of rounds.
const Scenario churn("communicator-churn", [](std::string_view argument) {
    const Job job;
    const auto use_and_free = [&](int rounds) {
        for (int round = 0; round < rounds; ++round) {
            MPI_Comm copy = MPI_COMM_NULL;
            if (round % 8 == 0)
                MPI_Comm_split(job.comm, 0, (job.rank + round / 8) % job.ranks, &copy);
            else
                MPI_Comm_dup(job.comm, &copy);
            check_sum_over(copy, round);
            MPI_Comm_free(&copy);
        }
    };
    use_and_free(2000);
    const Holdings before;
    use_and_free(std::stoi(std::string(argument)));
    const Holdings after;
    require(after.resident_pages - before.resident_pages < 256, "memory is flat");
    require(after.descriptors <= before.descriptors && after.mappings <= before.mappings + 4,
            "descriptors and mappings are flat");

    // Only rank 0 has used up its shared memory when the common communicators are made, and all have by their end.
    std::vector<MPI_Comm> living(5000);
    for (int index = 0; index < std::ssize(living); ++index) {
        MPI_Comm_split(job.comm,
                       index >= 300 || job.rank == 0 || job.rank == 1 + index % (job.ranks - 1) ? 0 : MPI_UNDEFINED, 0,
                       &living[index]);
        if (living[index] != MPI_COMM_NULL) check_sum_over(living[index], index);
    }
    for (MPI_Comm& comm : living)
        if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
});

// Every rank of the merged communicator has a namesake in the other job.
void merge_and_part(MPI_Comm bridge, bool is_second) {
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Intercomm_merge(bridge, is_second ? 1 : 0, &merged);
    check_sum_over(merged, 7);
    std::vector<int> ranks(size_of(merged));
    std::vector<int> expected(ranks.size());
    std::iota(expected.begin(), expected.end(), 0);
    const int rank = rank_in(merged);
    require_yubas([&] { MPI_Allgather(&rank, 1, MPI_INT, ranks.data(), 1, MPI_INT, merged); });
    require(ranks == expected, "each rank is itself");
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&bridge);
}

// The argument is the number of rounds.
const Scenario spawn_and_merge("spawn-and-merge", [](std::string_view argument) {
    const Job job;
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Comm_get_parent(&bridge);
    if (bridge != MPI_COMM_NULL) return merge_and_part(bridge, true);
    std::string name = "spawn-and-merge";
    std::array<char*, 2> arguments = {name.data(), nullptr};
    for (int round = std::stoi(std::string(argument)); round > 0; --round) {
        MPI_Comm_spawn(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data(), 2, MPI_INFO_NULL, 0,
                       job.comm, &bridge, MPI_ERRCODES_IGNORE);
        merge_and_part(bridge, false);
    }
});

// Two jobs, one with the argument "accept", meet through a name server.
const Scenario join("join-and-merge", [](std::string_view argument) {
    const Job job;
    std::array<char, MPI_MAX_PORT_NAME> port{};
    MPI_Comm bridge = MPI_COMM_NULL;
    if (argument == "accept") {
        if (job.rank == 0) {
            MPI_Open_port(MPI_INFO_NULL, port.data());
            MPI_Publish_name("meeting", MPI_INFO_NULL, port.data());
            raise_flag("published");
        }
        MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, job.comm, &bridge);
    } else {
        await_flag("published");
        if (job.rank == 0) MPI_Lookup_name("meeting", MPI_INFO_NULL, port.data());
        MPI_Comm_connect(port.data(), MPI_INFO_NULL, 0, job.comm, &bridge);
    }
    merge_and_part(bridge, argument != "accept");
});

// Repeats sums that are too long to be exact until it is told to stop, and prints a digest of their bits.
const Scenario steady_sums("steady-sums", [](std::string_view) {
    const Job job;
    std::vector<double> terms(50'000);
    for (size_t i = 0; i < terms.size(); ++i)
        terms[i] = static_cast<double>(scramble(i * job.ranks + job.rank) >> i % 50) / 3;
    const auto digest = [&] {
        uint64_t bits = 0;
        for (const size_t count : {size_t{100}, terms.size()}) {
            std::vector<uint64_t> sums(count);
            require_yubas([&] {
                MPI_Allreduce(terms.data(), sums.data(), static_cast<int>(count), MPI_DOUBLE, MPI_SUM, job.comm);
            });
            for (const uint64_t sum : sums) bits = scramble(bits ^ sum);
        }
        return bits;
    };
    const uint64_t first = digest();
    do {
        require(digest() == first, "the sums keep their bits");
        if (job.rank == 0) raise_flag("round");
    } while (!job.agrees_to_stop());
    std::cout << "digest " + std::to_string(first) + '\n';
});

// Three ranks, whose blocks together pass INT_MAX. Everything is in place, to need only 9 GiB.
const Scenario huge_collectives("huge-collectives", [](std::string_view) {
    const Job job;
    require(job.ranks == 3, "there are three ranks");
    constexpr int block = 1 << 30;
    constexpr size_t words = block / sizeof(uint64_t);
    void* memory = map_memory(size_t{3} * block);
    auto* values = static_cast<uint64_t*>(memory);
    const auto word = [](size_t index) { return index * 0x9e3779b97f4a7c15; };
    const auto fill = [&](size_t first, size_t count, size_t from) {
        for (size_t i = 0; i < count; ++i) values[first + i] = word(from + i);
    };
    const auto holds = [&](size_t count, size_t from) {
        uint64_t difference = 0;
        for (size_t i = 0; i < count; ++i) difference |= values[i] ^ word(from + i);
        return difference == 0;
    };

    fill(job.rank * words, words, job.rank * words);
    require_yubas([&] { MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, memory, block, MPI_BYTE, job.comm); });
    require(holds(3 * words, 0), "every block is gathered");

    // Two ranks' contributions cancel, and the third's differs from what any buffer held.
    if (job.rank == 2) fill(0, 3 * words, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    require_yubas([&] {
        MPI_Ireduce_scatter_block(MPI_IN_PLACE, memory, block, MPI_BYTE, MPI_BXOR, job.comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
    require(holds(words, job.rank * words + 1), "every block is reduced");

    // Rank 0 takes three quarters of a GiB from each.
    constexpr int part = block / 4 * 3;
    constexpr size_t part_words = part / sizeof(uint64_t);
    fill(3 * part_words, part_words, 5 + job.rank * part_words);
    const std::array<int, 3> none{};
    const std::array to_first = {part, 0, 0};
    const std::array from_all = {part, part, part};
    const std::array displacements = {0, part, 2 * part};
    require_yubas([&] {
        MPI_Ialltoallv(values + 3 * part_words, to_first.data(), none.data(), MPI_BYTE, memory,
                       (job.rank == 0 ? from_all : none).data(), displacements.data(), MPI_BYTE, job.comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
    require(job.rank != 0 || holds(3 * part_words, 5), "every block lands at its displacement");
});

}  // namespace
}  // namespace yuba::test

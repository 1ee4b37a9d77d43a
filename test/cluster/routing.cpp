#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "scenario.h"

namespace yuba::test {
namespace {

// The numbers of "4096:3".
int number_in(std::string_view argument, int index) {
    for (; index > 0; --index) argument.remove_prefix(argument.find(':') + 1);
    return std::stoi(std::string(argument));
}

// A message of any length from 4 bytes up, whose every byte depends on its number and its two ends. Making and checking
// one must cost little, or the tests would measure that.
class Numbered {
public:
    static constexpr int longest = 300 * kib;

    void write(Bytes& into, uint32_t number, int from, int to) const {
        std::memcpy(into.data(), start(number, from, to), into.size());
        std::memcpy(into.data(), &number, sizeof number);
    }

    void check(const Bytes& bytes, const MPI_Status& status, uint32_t number, int size, int to) const {
        require(std::memcmp(bytes.data(), &number, sizeof number) == 0, "each message comes once and in order");
        require(count_of(status) == size &&
                    std::memcmp(&bytes[sizeof number], start(number, status.MPI_SOURCE, to) + sizeof number,
                                size - sizeof number) == 0,
                "the message is intact");
    }

private:
    [[nodiscard]] const uint8_t* start(uint64_t number, uint64_t from, uint64_t to) const {
        return &noise_[scramble(number << 16 | from << 8 | to) % longest];
    }

    Bytes noise_ = payload(size_t{2} * longest, 0);
};

// Every rank sends to every other until the script raises "stop", and receives from any source with any tag. Rank 0
// raises "round" after each round, and prints how long the slowest took.
const Scenario numbered("numbered", [](std::string_view) {
    constexpr std::array sizes = {4, 64 * kib, 700, Numbered::longest, 4, 20 * kib};
    raise_flag("started." + std::to_string(launch_rank()));
    const Job job;
    const Numbered messages;
    std::vector<uint32_t> received(job.ranks);
    Bytes in(Numbered::longest);
    double longest_round = 0;
    for (int round = 0, stop = 0; stop == 0; ++round) {
        const double start = MPI_Wtime();
        std::vector<Bytes> out;
        std::vector<MPI_Request> sends;
        for (uint32_t number = round * sizes.size(); const int size : sizes) {
            for (int to = 0; to < job.ranks; ++to) {
                if (to == job.rank) continue;
                messages.write(out.emplace_back(size), number, job.rank, to);
                MPI_Isend(out.back().data(), size, MPI_BYTE, to, 0, job.comm, &sends.emplace_back());
            }
            ++number;
        }
        for (size_t i = 0; i < sends.size(); ++i) {
            MPI_Status status;
            MPI_Recv(in.data(), Numbered::longest, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, job.comm, &status);
            const uint32_t number = received[status.MPI_SOURCE]++;
            messages.check(in, status, number, sizes[number % sizes.size()], job.rank);
        }
        MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
        stop = job.agrees_to_stop() ? 1 : 0;
        if (round > 0) longest_round = std::max(longest_round, MPI_Wtime() - start);
        if (job.rank == 0) raise_flag("round");
    }
    if (job.rank == 0) std::printf("longest round: %.0f ms\n", longest_round * 1e3);
});

// Each rank puts into the next one's window and draws its tickets until the script raises "stop". The puts go to two
// halves by turns, and the target clears each after use, so that one that is applied again shows.
const Scenario accesses("accesses", [](std::string_view) {
    constexpr int block = 20 * kib;
    constexpr int blocks = 32;
    constexpr int half = blocks * block;
    constexpr int counter = 2 * half;
    const Job job;
    const int next = (job.rank + 1) % job.ranks;
    Bytes memory(counter + sizeof(int64_t));
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(memory.data(), std::ssize(memory), 1, MPI_INFO_NULL, job.comm, &window);
    const Bytes noise = payload(counter, 0);
    const int64_t one = 1;
    int64_t drawn = 0;
    for (int round = 0, stop = 0; stop == 0; ++round) {
        const uint8_t* data = &noise[round % half];
        const int place = round % 2 * half;
        std::array<int64_t, blocks> tickets{};
        MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
        for (int offset = 0; int64_t & ticket : tickets) {
            MPI_Put(data + offset, block, MPI_BYTE, next, place + offset, block, MPI_BYTE, window);
            MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, next, counter, MPI_SUM, window);
            offset += block;
        }
        MPI_Win_unlock(next, window);
        for (const int64_t ticket : tickets) require(ticket == drawn++, "each fetch-and-op is applied once, in order");
        MPI_Barrier(job.comm);
        require(std::memcmp(&memory[place], data, half) == 0, "the puts are intact");
        std::memset(&memory[place], 0, half);
        require(std::count(&memory[0], &memory[counter], 0) == counter, "no put is applied twice");
        stop = job.agrees_to_stop() ? 1 : 0;
        if (job.rank == 0) raise_flag("round");
    }
    MPI_Win_free(&window);
});

// COUNT messages go from one rank to another, of 4 bytes and 64 KiB by turns, with many on their way at once.
void stream(const Job& job, int count, int to, int from, int pause_ms = 0) {
    constexpr int window = 64;
    const auto size_of = [](int number) { return number % 2 == 0 ? 4 : 64 * kib; };
    const Numbered messages;
    std::vector<Bytes> out(window);
    std::vector<MPI_Request> sends(window, MPI_REQUEST_NULL);
    Bytes in(Numbered::longest);
    for (int number = 0; number < count + window / 2; ++number) {
        if (to != MPI_PROC_NULL && number < count) {
            const int slot = number % window;
            MPI_Wait(&sends[slot], MPI_STATUS_IGNORE);
            out[slot].resize(size_of(number));
            messages.write(out[slot], number, job.rank, to);
            MPI_Isend(out[slot].data(), size_of(number), MPI_BYTE, to, 0, job.comm, &sends[slot]);
        }
        if (const int due = number - window / 2; from != MPI_PROC_NULL && due >= 0) {
            MPI_Status status;
            MPI_Recv(in.data(), Numbered::longest, MPI_BYTE, due % 3 == 0 ? from : MPI_ANY_SOURCE,
                     due % 5 == 0 ? 0 : MPI_ANY_TAG, job.comm, &status);
            messages.check(in, status, due, size_of(due), job.rank);
            if (due % window == 0) sleep_ms(pause_ms);
        }
    }
    MPI_Waitall(window, sends.data(), MPI_STATUSES_IGNORE);
}

const Scenario in_order("in_order", [](std::string_view count) {
    const Job job;
    stream(job, number_in(count, 0), job.rank == 0 ? 1 : MPI_PROC_NULL, job.rank == 1 ? 0 : MPI_PROC_NULL);
});

// Every rank streams this many MiB to the rank two ahead, and rank 0 is slow to receive. It raises "halfway".
const Scenario two_ahead("two_ahead", [](std::string_view mebibytes) {
    const Job job;
    for (int half = 0; half < 2; ++half) {
        stream(job, number_in(mebibytes, 0) * 16, (job.rank + 2) % job.ranks, (job.rank + job.ranks - 2) % job.ranks,
               job.rank == 0 ? 5 : 0);
        raise_flag("halfway");
    }
});

// With BYTES:COUNT, rank 0 sends that many messages to rank 1, each after the last has been answered.
const Scenario one_way("one_way", [](std::string_view argument) {
    const Job job;
    for (int i = 0; i < number_in(argument, 1) && job.rank < 2; ++i) {
        job.rank == 0 ? job.send(1, number_in(argument, 0), i) : job.expect(0, number_in(argument, 0), i);
        job.rank == 0 ? job.expect(1, 1) : job.send(0, 1);
    }
});

// Rank 1 stays outside MPI until ranks 0 and 2 have talked, and goes on to MPI_Finalize before they talk again.
const Scenario bystander("bystander", [](std::string_view) {
    const Job job;
    job.check_sum();
    if (job.rank == 1) {
        await_flag("talked");
        raise_flag("finishing");
        return;
    }
    const int other = 2 - job.rank;
    stream(job, 200, other, other);
    raise_flag("talked");
    await_flag("finishing");
    sleep_ms(300);
    stream(job, 200, other, other);
});

// A transfer of 16 MiB ends while neither rank calls MPI. Rank 0 then prints how much of one is hidden behind
// computation of the same length.
const Scenario overlap("overlap", [](std::string_view) {
    constexpr int size = 16 * mib;
    const Job job;
    const Bytes sent = payload(size, 1);
    Bytes buffer = sent;
    const auto time_transfer = [&](const auto& meanwhile) {
        if (job.rank == 1) std::ranges::fill(buffer, 0);
        MPI_Barrier(job.comm);
        const double start = MPI_Wtime();
        MPI_Request request = MPI_REQUEST_NULL;
        job.rank == 0 ? MPI_Isend(buffer.data(), size, MPI_BYTE, 1, 0, job.comm, &request)
                      : MPI_Irecv(buffer.data(), size, MPI_BYTE, 0, 0, job.comm, &request);
        meanwhile();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        double seconds = MPI_Wtime() - start;
        require(buffer == sent, "the message is intact");
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, job.comm);
        return seconds;
    };
    time_transfer([&] {
        while (job.rank == 1 && buffer != sent) sleep_ms(20);
        job.rank == 1 ? raise_flag("arrived") : await_flag("arrived");
    });
    const double alone = time_transfer([] {});
    const double both = time_transfer([&] {
        const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(alone);
        while (std::chrono::steady_clock::now() < end) {
        }
    });
    if (job.rank == 0) std::printf("transfer: %.0f ms, hidden: %.1f%%\n", alone * 1e3, 100 * (2 - both / alone));
});

}  // namespace
}  // namespace yuba::test

#include "scenario.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>

namespace yuba::test {
namespace {

std::map<std::string_view, Scenario::Body>& scenarios() {
    static std::map<std::string_view, Scenario::Body> all;
    return all;
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    require(value != nullptr, std::string(name) + " is set");
    return value == nullptr ? "" : value;
}

std::string flag_file(const std::string& name) { return variable("TEST_SCRATCH") + "/flag." + name; }

}  // namespace

Scenario::Scenario(std::string_view name, Body body) noexcept { scenarios().emplace(name, body); }

void require(bool condition, std::string_view what) {
    if (condition) return;
    std::cerr << "FAILED: expected that " << what << std::endl;
    _exit(EXIT_FAILURE);
}

Job::Job() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    require(route() == Route::stock || counter("barriers") >= 0, "Yuba is loaded");
}

Job::~Job() { MPI_Finalize(); }

void Party::send(int to, int size, uint64_t seed) const {
    MPI_Send(payload(size, seed).data(), size, MPI_BYTE, to, 0, comm);
}

void Party::expect(int from, int size, uint64_t seed) const {
    Bytes in(size);
    MPI_Recv(in.data(), size, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
    require(in == payload(size, seed), "the message is intact");
}

void Party::exchange(int block_size, uint64_t seed) const {
    const auto block = [&](int from, int to) { return payload(block_size, (seed * ranks + from) * ranks + to); };
    std::vector<Bytes> out(ranks);
    std::vector<MPI_Request> sends(ranks);
    for (int to = 0; to < ranks; ++to) {
        out[to] = block(rank, to);
        MPI_Isend(out[to].data(), block_size, MPI_BYTE, to, 0, comm, &sends[to]);
    }
    for (int from = 0; from < ranks; ++from) expect(from, block_size, (seed * ranks + from) * ranks + rank);
    MPI_Waitall(ranks, sends.data(), MPI_STATUSES_IGNORE);
    require(route() == Route::stock || ranks == 1 || counter("shm_messages") + counter("tcp_messages") > 0,
            "Yuba carries messages");
}

void Party::check_sum() const {
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    require(sum == ranks * (ranks - 1) / 2, "the sum is right");
}

bool Party::agrees_to_stop() const {
    int stop = is_raised("stop") ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, comm);
    return stop != 0;
}

int launch_rank() { return std::stoi(variable("OMPI_COMM_WORLD_RANK")); }

void sleep_ms(uint64_t milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

void* map_memory(size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "there is memory");
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void raise_flag(const std::string& name) { std::ofstream(flag_file(name)) << getpid(); }

bool is_raised(const std::string& name) { return std::filesystem::exists(flag_file(name)); }

void await_flag(const std::string& name) {
    while (!is_raised(name)) sleep_ms(5);
}

}  // namespace yuba::test

int main(int argc, char** argv) {
    const auto found = yuba::test::scenarios().find(argc > 1 ? argv[1] : "");
    yuba::test::require(found != yuba::test::scenarios().end(), "the first argument names a scenario");
    found->second(argc > 2 ? argv[2] : "");
}

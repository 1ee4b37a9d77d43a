#pragma once

#include <string>
#include <string_view>

#include "mpi/support.h"

namespace yuba::test {

// A small MPI program that a script starts as `scenario NAME [ARGUMENT]`.
struct Scenario {
    using Body = void (*)(std::string_view argument);
    Scenario(std::string_view name, Body body) noexcept;
};

// Ends the job unless the condition holds.
void require(bool condition, std::string_view what);

// The ranks of one communicator.
struct Party {
    void send(int to, int size, uint64_t seed = 0) const;
    void expect(int from, int size, uint64_t seed = 0) const;
    // Checked all-to-all traffic.
    void exchange(int block_size, uint64_t seed = 0) const;
    void check_sum() const;
    // Collective. Whether any rank has seen the script raise "stop".
    [[nodiscard]] bool agrees_to_stop() const;

    MPI_Comm comm = MPI_COMM_WORLD;
    int rank = 0;
    int ranks = 0;
};

// MPI_Init and MPI_Finalize, with proof that Yuba is loaded.
struct Job : Party {
    Job();
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();
};

// The rank, known before MPI_Init.
int launch_rank();
void sleep_ms(uint64_t milliseconds);
// Zeros, on huge pages if there are any. They are never freed.
void* map_memory(size_t size);

// Flags pass outside MPI, as files in the script's scratch folder. Each holds the id of the process that raised it.
void raise_flag(const std::string& name);
bool is_raised(const std::string& name);
void await_flag(const std::string& name);

}  // namespace yuba::test

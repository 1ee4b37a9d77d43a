#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace yuba::test {

inline constexpr int kib = 1024;
inline constexpr int mib = 1024 * kib;

using Bytes = std::vector<uint8_t>;

// Scrambles a number, for data that every rank can compute and no mistake can hit on.
uint64_t scramble(uint64_t value);
Bytes payload(size_t size, uint64_t seed);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int count_of(const MPI_Status& status, MPI_Datatype type = MPI_BYTE);

// How the launching script says that this job reaches Yuba.
enum class Route { pml, provider, other_pml, stock };
Route route();

// One of the counters of the Yuba that this process has loaded, or -1 if it has loaded none.
int64_t counter(const char* name);

}  // namespace yuba::test

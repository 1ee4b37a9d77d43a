#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>

#include "support.h"

namespace yuba::test {

// 0, and the sizes just below, at and above each point where the engine changes its ways.
const std::vector<int>& threshold_sizes();
// One size each for inline, eager and rendezvous transfer.
inline constexpr std::initializer_list<int> protocol_sizes = {8, 20 * kib, mib + 1};

// Whether the bytes are payload(size, seed); if not, where they first differ.
testing::AssertionResult is_payload(std::span<const uint8_t> bytes, size_t size, uint64_t seed);

// Each test gets a communicator of its own. Its ranks form a ring, in which a lone rank is its own neighbour.
class Ring : public testing::Test {
protected:
    Ring() { MPI_Comm_dup(MPI_COMM_WORLD, &comm); }
    ~Ring() override { MPI_Comm_free(&comm); }

    // Starts a send to the next rank, which `finish_sends` completes.
    void post(int size, int tag, uint64_t seed, decltype(MPI_Isend)* start = MPI_Isend);
    void finish_sends();
    // Receives, and checks that it got what the previous rank posted with this size and seed.
    MPI_Status expect_message(int size, int source, int tag, uint64_t seed);

    MPI_Comm comm = MPI_COMM_NULL;
    const int rank = rank_in(MPI_COMM_WORLD);
    const int ranks = size_of(MPI_COMM_WORLD);
    const int next = (rank + 1) % ranks;
    const int previous = (rank + ranks - 1) % ranks;
    std::vector<MPI_Request> sends;

private:
    std::vector<Bytes> outgoing_;
};

}  // namespace yuba::test

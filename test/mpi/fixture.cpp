#include "fixture.h"

#include <algorithm>

namespace yuba::test {

const std::vector<int>& threshold_sizes() {
    static const std::vector<int> sizes = [] {
        std::vector<int> all;
        for (const int limit : {1, 32, 56, kib, 4 * kib, 8 * kib, 16 * kib, 64 * kib, 256 * kib, 512 * kib, mib}) {
            all.insert(all.end(), {limit - 1, limit, limit + 1});
        }
        return all;
    }();
    return sizes;
}

testing::AssertionResult is_payload(std::span<const uint8_t> bytes, size_t size, uint64_t seed) {
    const Bytes expected = payload(size, seed);
    if (std::equal(bytes.begin(), bytes.end(), expected.begin(), expected.end())) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "got " << bytes.size() << " bytes for " << size << ", wrong from byte "
                                       << std::ranges::mismatch(bytes, expected).in1 - bytes.begin();
}

void Ring::post(int size, int tag, uint64_t seed, decltype(MPI_Isend)* start) {
    const Bytes& bytes = outgoing_.emplace_back(payload(size, seed * ranks + rank));
    start(bytes.data(), size, MPI_BYTE, next, tag, comm, &sends.emplace_back());
}

void Ring::finish_sends() {
    MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
    sends.clear();
    outgoing_.clear();
}

MPI_Status Ring::expect_message(int size, int source, int tag, uint64_t seed) {
    Bytes bytes(size + 1);
    MPI_Status status;
    EXPECT_EQ(MPI_Recv(bytes.data(), size + 1, MPI_BYTE, source, tag, comm, &status), MPI_SUCCESS);
    EXPECT_EQ(status.MPI_SOURCE, previous);
    EXPECT_EQ(bytes.back(), 0);
    bytes.resize(count_of(status));
    EXPECT_TRUE(is_payload(bytes, size, seed * ranks + previous));
    return status;
}

}  // namespace yuba::test

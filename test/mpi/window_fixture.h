#pragma once

#include <string>

#include "fixture.h"

namespace yuba::test {

// A test that runs on each flavour of window. Displacements count bytes.
class Windows : public Ring, public testing::WithParamInterface<int> {
protected:
    void SetUp() override;
    void TearDown() override { close(); }

    // Every rank gets this many zeros, and has them when this returns.
    void open(size_t size);
    void close();

    [[nodiscard]] MPI_Aint at(int target, size_t offset = 0) const {
        return starts_[target] + static_cast<MPI_Aint>(offset);
    }
    template <typename T>
    [[nodiscard]] T* own(size_t offset = 0) const {
        return reinterpret_cast<T*>(memory.data() + offset);
    }
    // Inside a passive epoch.
    int64_t fetch_and_op(MPI_Op op, int64_t operand, int target, size_t offset = 0) const;

    MPI_Win window = MPI_WIN_NULL;
    std::span<uint8_t> memory;

private:
    Bytes storage_;
    std::vector<MPI_Aint> starts_;
};

bool is_one_host();
int error_class(int code);

}  // namespace yuba::test

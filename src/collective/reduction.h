#pragma once

#include <cstddef>

#include "base/kernels.h"

namespace yuba::collective {

// The arguments of an allreduce. A barrier is one of no bytes.
struct Reduction {
    const std::byte* input = nullptr;  // may equal `output`
    std::byte* output = nullptr;
    size_t bytes = 0;
    Kernel kernel;

    void combine(std::byte* result, const std::byte* first, const std::byte* second, size_t size) const {
        if (size != 0) kernel.combine(result, first, second, size);
    }
};

}  // namespace yuba::collective

#pragma once

#include "base/kernels.h"
#include "schedule/call.h"
#include "schedule/exact_sum.h"

namespace yuba::collective {

// An operation for which Yuba has no kernel. Only the application's threads call it.
class Combiner {
public:
    // Like a kernel's.
    virtual void combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) = 0;

protected:
    ~Combiner() = default;
};

struct Arithmetic {
    Kernel kernel{};  // with an exact sum, the one for its accumulators
    const schedule::ExactSum* exact = nullptr;
    Combiner* combiner = nullptr;  // in the place of a kernel
};

// One rank's call of a collective. It and its buffers must stay until it has ended. A barrier needs only its name.
struct Job {
    schedule::Call call;
    const std::byte* input = nullptr;
    std::byte* output = nullptr;
    Arithmetic arithmetic{};
};

}  // namespace yuba::collective

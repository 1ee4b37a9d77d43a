#pragma once

#include <cstddef>

#include "base/kernels.h"

namespace yuba::schedule {

// Sums of floating-point numbers that are rounded only once, to nearest with ties to even, so that neither the order of
// the terms nor the caller's rounding mode or flush-to-zero flags can change a bit. An accumulator is a fixed-point
// integer that spans the whole range of its kind of number.
//
// - Only the final rounding can overflow, which gives an infinity.
// - A NaN, or infinities of both signs, give the positive quiet NaN with no payload. Otherwise an infinity stands.
// - A sum of zero is -0 if every term is -0, and otherwise +0.
struct ExactSum {
    size_t number_size;       // 4 or 8
    size_t accumulator_size;  // a multiple of 8, at most 288; accumulators are 8-aligned, numbers need not be aligned
    void (*widen)(std::byte* accumulators, const std::byte* numbers, size_t count);
    Kernel add;  // on accumulators; associative and commutative; good for 2^31 terms
    void (*round)(std::byte* numbers, const std::byte* accumulators, size_t count);
    // Rounds once the sum of `terms` vectors of `bytes` each, which lie end to end. `result` may be one of them.
    void (*sum)(std::byte* result, const std::byte* vectors, size_t terms, size_t bytes);
};

// For float32 or float64.
const ExactSum& exact_sum_of(Number number);

}  // namespace yuba::schedule

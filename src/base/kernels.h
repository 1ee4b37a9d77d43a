#pragma once

#include <cstddef>
#include <cstdint>

namespace yuba {

enum class Operator : uint8_t {
    sum,
    product,
    min,
    max,
    logical_and,
    logical_or,
    logical_xor,
    bit_and,
    bit_or,
    bit_xor
};
enum class Number : uint8_t { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

// An operator on vectors of one kind of number. Integers wrap. Min and max do not depend on the order of their
// operands: -0 is less than +0, and any NaN gives the positive quiet NaN with no payload.
struct Kernel {
    // `result` may be either operand. Nothing needs to be aligned.
    void (*combine)(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) = nullptr;
    size_t element_size = 1;
};

// With the widest vectors that this processor has. `combine` is null if the operator does not apply to such numbers.
Kernel find_kernel(Operator op, Number number);

}  // namespace yuba

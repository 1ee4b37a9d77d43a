#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/kernels.h"

namespace yuba::endpoint {

// What becomes of each element.
enum class Change : uint8_t {
    none,
    combine,  // element = element `op` operand
    replace,
    // The operand replaces the element if `comparand RELATION element` holds.
    swap_if_equal,
    swap_if_unequal,
    swap_if_less,
    swap_if_less_or_equal,
    swap_if_greater,
    swap_if_greater_or_equal,
    swap_masked,  // in the bits that are set in the comparand
};

struct Atomic {
    Change change = Change::none;
    Number number = Number::uint64;
    Operator op = Operator::sum;

    // False for a value outside its enumeration too.
    [[nodiscard]] bool is_defined() const;
    [[nodiscard]] size_t element_size() const;
    [[nodiscard]] bool has_operands() const { return change != Change::none; }
    [[nodiscard]] bool has_comparands() const { return change >= Change::swap_if_equal; }

    // Changes each element atomically, and copies what it held before to `old`, unless that is null. Aligned elements
    // are changed by the processor's atomic instructions, so they may be shared with other processes. Others are
    // changed under a lock of this process. Without `is_shared`, nothing else may change them meanwhile, and neither
    // is needed. The three arrays need no alignment.
    void apply(std::span<std::byte> elements, const std::byte* operands, const std::byte* comparands, std::byte* old,
               bool is_shared = true) const;
};

}  // namespace yuba::endpoint

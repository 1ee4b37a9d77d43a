#pragma once

#include <cstddef>
#include <cstring>

namespace yuba {

// Up to 32 bytes without a call: two moves that overlap as much as they must.
inline void copy_small(std::byte* to, const std::byte* from, size_t size) {
    const auto both_ends = [&]<size_t width>() {
        std::memcpy(to, from, width);
        std::memcpy(to + size - width, from + size - width, width);
    };
    if (size >= 16) {
        both_ends.operator()<16>();
    } else if (size >= 8) {
        both_ends.operator()<8>();
    } else if (size >= 4) {
        both_ends.operator()<4>();
    } else if (size != 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

// A copy into or out of memory that another core has just used.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size) {
    if (size <= 32) return copy_small(to, from, size);
    std::memcpy(to, from, size);
}

}  // namespace yuba

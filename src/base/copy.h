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

#ifdef __x86_64__
// With AVX2, and of at least 64 bytes.
void copy_by_lines(std::byte* to, const std::byte* from, size_t size);
#endif

// The copy of a message's bytes.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size) {
    if (size <= 32) return copy_small(to, from, size);
#ifdef __x86_64__
    // For long copies memcpy uses `rep movsb`. On AMD's Zen 3 and 4 a loop is quicker: 30 times if the target is 1 to
    // 31 bytes further into its page than the source, as a buffer from malloc often is when the source is a ring.
    if (size > 2048 && __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx2")) {
        return copy_by_lines(to, from, size);
    }
#endif
    std::memcpy(to, from, size);
}

}  // namespace yuba

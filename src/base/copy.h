#pragma once

#include <cstddef>
#include <cstdint>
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

// For memcpy's worst case: see below.
[[gnu::noinline]] inline void copy_by_lines(std::byte* to, const std::byte* from, size_t size) {
    constexpr size_t line = 64;
    for (size_t done = 0; done + line < size; done += line) std::memcpy(to + done, from + done, line);
    std::memcpy(to + size - line, from + size - line, line);
}

// The copy of a message's bytes.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size) {
    if (size <= 32) return copy_small(to, from, size);
    // For long copies memcpy uses `rep movsb`, which AMD's Zen 3 and 4 run 30 times slower if the target is 1 to 31
    // bytes further into its page than the source. A buffer from malloc and a ring are often just so.
    const size_t ahead = (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from)) % 4096;
    if (size > 2048 && ahead - 1 < 31) return copy_by_lines(to, from, size);
    std::memcpy(to, from, size);
}

}  // namespace yuba

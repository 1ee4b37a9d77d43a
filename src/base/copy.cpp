#include "base/copy.h"

#ifdef __x86_64__
#include <immintrin.h>

namespace yuba {

[[gnu::target("avx2")]] void copy_by_lines(std::byte* to, const std::byte* from, size_t size) {
    constexpr size_t line = 2 * sizeof(__m256i);
    for (size_t done = 0; done + line < size; done += line) {
        const auto* source = reinterpret_cast<const __m256i_u*>(from + done);
        auto* target = reinterpret_cast<__m256i_u*>(to + done);
        _mm256_storeu_si256(target, _mm256_loadu_si256(source));
        _mm256_storeu_si256(target + 1, _mm256_loadu_si256(source + 1));
    }
    std::memcpy(to + size - line, from + size - line, line);
}

}  // namespace yuba
#endif

#pragma once

#include <algorithm>
#include <cstddef>

// Hints for memory that two cores hand back and forth. A line crosses twice for each use: the writer takes it from its
// last reader, and the reader fetches it. Starting either crossing early hides it.
namespace yuba {

inline constexpr size_t cache_line = 64;
// Processors fetch lines in pairs, so words that different cores write are kept this far apart.
inline constexpr size_t line_pair = 2 * cache_line;

inline void prefetch_for_writing(const void* line) {
#ifdef __x86_64__
    // The builtin needs a compiler option for this, though processors without the instruction ignore it.
    asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(line)));
#else
    __builtin_prefetch(line, 1);
#endif
}

// Takes lines from the cores that have read them, and may spoil their bytes.
inline void claim_lines(std::byte* lines, size_t size) {
    // A processor drops further prefetches. A store is never dropped, but holds up the stores behind it.
    const size_t prefetched = std::min(size, 16 * cache_line);
    size_t done = 0;
    for (; done < prefetched; done += cache_line) prefetch_for_writing(lines + done);
    for (; done < size; done += cache_line) static_cast<volatile std::byte*>(lines)[done] = {};
}

inline void prefetch_for_reading(const std::byte* lines, size_t size) {
    for (size_t done = 0; done < size; done += cache_line) __builtin_prefetch(lines + done);
}

// Between two looks at a line that another core is to write. Looking again at once would take the line back from a
// writer that has just claimed it.
inline void pause_between_looks() {
#ifdef __x86_64__
    __builtin_ia32_pause();
    __builtin_ia32_pause();
#endif
}

}  // namespace yuba

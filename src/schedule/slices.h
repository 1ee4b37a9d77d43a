#pragma once

#include "schedule/plan.h"

namespace yuba::schedule {

// A longer message would keep its first bytes waiting for its last, which matters once they are passed on. Half of
// this is still past the usual eager limits, and so is not copied.
inline constexpr size_t most_piece_bytes = 1024 * 1024;
// Below this, handling a message costs more than copying it.
inline constexpr size_t least_piece_bytes = 16 * 1024;

inline size_t slice_start(size_t count, size_t slices, size_t slice) {
    return count / slices * slice + count % slices * slice / slices;
}

// Slices `first` up to `end` of so many nearly equal ones, cut at multiples of `unit`.
inline Region slices_of(Region whole, size_t unit, size_t slices, size_t first, size_t end) {
    const auto start = [&](size_t slice) { return slice_start(whole.size / unit, slices, slice) * unit; };
    return whole.part(start(first), (end == slices ? whole.size : start(end)) - start(first));
}

inline Region slice_of(Region whole, size_t unit, size_t slices, size_t slice) {
    return slices_of(whole, unit, slices, slice, slice + 1);
}

inline size_t fewest_pieces(size_t bytes) { return bytes <= most_piece_bytes ? 1 : (bytes - 1) / most_piece_bytes + 1; }

}  // namespace yuba::schedule

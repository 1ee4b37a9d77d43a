#pragma once

#include "schedule/cabling.h"
#include "schedule/plan.h"

namespace yuba::schedule {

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

inline std::vector<Region> all_slices_of(Region whole, size_t unit, size_t slices) {
    std::vector<Region> regions(slices);
    for (size_t slice = 0; slice < slices; ++slice) regions[slice] = slice_of(whole, unit, slices, slice);
    return regions;
}

inline size_t total_size(std::span<const Region> regions) {
    size_t total = 0;
    for (const Region& region : regions) total += region.size;
    return total;
}

// A longer message would keep its first bytes waiting for its last. Past the eager limit it would also need a
// grant, which on a cable waits behind the data that comes the other way.
inline size_t most_piece_bytes(const Cabling& cabling) {
    return size_t{cabling.most_cables() > 0 ? 128U : 512U} * 1024;
}

inline size_t fewest_pieces(const Cabling& cabling, size_t bytes) {
    return bytes == 0 ? 1 : (bytes - 1) / most_piece_bytes(cabling) + 1;
}

}  // namespace yuba::schedule

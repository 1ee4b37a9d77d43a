#pragma once

#include <span>
#include <vector>

#include "host/locality.h"

namespace yuba::schedule {

inline constexpr size_t max_circle = 8;

// The members of a host meet in circles, for each of which one speaks at the next level: first those that share a
// cache, then those of a NUMA node, then the rest. So few cache lines cross the slow paths of a large host.
struct Level {
    std::vector<int> circle;  // one member's, in rising order; empty if another speaks for it at this level
    int speaker = 0;
    // Among all the level's circles of two or more.
    size_t widest = 0;
    size_t narrowest = max_circle;
};

// All members get as many levels, and the last is one circle, for which `root` speaks. A lone member gets none.
// Members with equal localities form circles of consecutive numbers.
std::vector<Level> make_host_levels(std::span<const host::Locality> members, int member, int root);

}  // namespace yuba::schedule

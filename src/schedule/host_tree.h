#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/locality.h"

namespace yuba::schedule {

// One member's place in the tree through which the ranks of a host combine short vectors. Members that share a cache
// meet first, then those of a NUMA node, then the rest, never more than `max_group` at a time; the first of each
// group speaks for it. So few cache lines cross the slow paths of a large host.
struct HostTree {
    static constexpr size_t max_group = 8;

    std::vector<int> children;  // in the order to combine them, after the member's own input
    std::optional<int> parent;
    std::vector<int> summit;  // without a parent: the members of the last group, this one included
};

// With `single_root`, member 0 alone is the summit. Otherwise the last group's members all read each other, which
// saves the way back down.
HostTree make_host_tree(std::span<const host::Locality> members, int member, bool single_root);

}  // namespace yuba::schedule

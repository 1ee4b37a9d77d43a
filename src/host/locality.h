#pragma once

#include <cstdint>

namespace yuba::host {

// Where on its host a process runs. Each field is hwloc's number of the one such part that holds all the process's
// CPUs, or `anywhere`.
struct Locality {
    static constexpr uint16_t anywhere = UINT16_MAX;

    uint16_t numa_node = anywhere;
    uint16_t cache = anywhere;  // of the last level
};

Locality find_locality();

}  // namespace yuba::host

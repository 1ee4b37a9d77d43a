#pragma once

#include <cstdint>

namespace yuba::host {

// Equal in two processes if they may share memory: the same kernel, network namespace and /dev/shm. Yuba keeps nothing
// in /dev/shm, but whoever gives two containers one each means to keep their memory apart.
uint64_t identity();

}  // namespace yuba::host

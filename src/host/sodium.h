#pragma once

#include <sodium.h>

#include "base/error.h"

namespace yuba::host {

// Due before any other call of libsodium. Further calls do nothing.
inline void start_sodium() {
    if (sodium_init() < 0) throw Error("cannot start libsodium");
}

}  // namespace yuba::host

#pragma once

#include <string>

#include "base/error.h"

namespace yuba::test {

// The text of the Error that `body` throws, or nothing.
template <typename Body>
std::string error_of(Body body) {
    try {
        body();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

}  // namespace yuba::test

#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace yuba {

// A failure whose text is ready to show to the user.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A peer sent something that the protocol does not allow.
class ProtocolError : public Error {
public:
    using Error::Error;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

// Passes on the result of a system call that must not fail.
template <typename Result>
Result checked(Result result, const char* action) {
    if (result < 0) throw Error("cannot {}: {}", action, describe_errno(errno));
    return result;
}

}  // namespace yuba

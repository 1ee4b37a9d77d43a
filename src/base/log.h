#pragma once

#include <fmt/core.h>

#include <exception>
#include <string_view>
#include <utility>

namespace yuba {

// Writes "yuba [HOST:PID]: TEXT" to standard error, in one piece so that the lines of ranks do not mix.
void log_line(std::string_view text) noexcept;

template <typename... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
    log_line(fmt::format(format, std::forward<Args>(args)...));
}

// The edge to C: runs `body`, and turns any exception into a logged line and the result `failure`.
template <typename Result, typename Body>
Result guarded(Result failure, Body&& body) noexcept {
    try {
        return std::forward<Body>(body)();
    } catch (const std::exception& error) {
        log_line(error.what());
    } catch (...) {
        log_line("an exception of unknown type was thrown");
    }
    return failure;
}

}  // namespace yuba

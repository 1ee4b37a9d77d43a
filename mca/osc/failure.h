#pragma once

#include "base/error.h"
#include "common/component.h"

namespace yuba::mca::osc {

// An error for which MPI has a class of its own.
class Failure : public Error {
public:
    template <typename... Args>
    Failure(int code, fmt::format_string<Args...> format, Args&&... args)
        : Error(format, std::forward<Args>(args)...), code_(code) {}

    [[nodiscard]] int code() const { return code_; }

private:
    int code_;
};

// Runs `body`, and gives MPI's code for how it went. The cause of an error is logged.
template <typename Body>
int attempt(Body&& body) noexcept {
    return entry_point([&]() -> int {
        try {
            return body(), MPI_SUCCESS;
        } catch (const Failure& failure) {
            log_line(failure.what());
            return failure.code();
        }
    });
}

}  // namespace yuba::mca::osc

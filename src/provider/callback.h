#pragma once

#include <rdma/fi_errno.h>

#include <type_traits>

#include "base/log.h"

namespace yuba::provider {

template <typename Result>
constexpr Result failure_result([[maybe_unused]] int error) {
    if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
    } else {
        return -error;
    }
}

template <auto body>
struct Guard;

template <typename Result, typename... Args, Result (*body)(Args...)>
struct Guard<body> {
    static Result call(Args... args) noexcept {
        return guarded(failure_result<Result>(FI_EOTHER), [&] { return body(args...); });
    }
};

// The function `body` as libfabric may call it: an exception is logged, and becomes -FI_EOTHER or null.
template <auto body>
inline constexpr auto callback = &Guard<body>::call;

// Converts to a callback of any type, which fails with `error`. libfabric calls most slots without checking for null.
template <int error>
struct Refusal {
    template <typename Result, typename... Args>
    using Function = Result (*)(Args...);

    template <typename Result, typename... Args>
    constexpr operator Function<Result, Args...>() const {  // NOLINT(google-explicit-constructor)
        return [](Args...) noexcept { return failure_result<Result>(error); };
    }
};

inline constexpr Refusal<FI_ENOSYS> unsupported;

// A table of operations that are all unsupported.
template <typename Table, typename... Slots>
constexpr Table unsupported_table(Slots... slots) {
    if constexpr (sizeof(size_t) + sizeof...(Slots) * sizeof(void (*)()) == sizeof(Table)) {
        return {sizeof(Table), slots...};
    } else {
        return unsupported_table<Table>(slots..., unsupported);
    }
}

// A table in which `fill` sets the supported operations. Slots that a later libfabric adds are unsupported too.
template <typename Table, typename Fill>
constexpr Table operations(Fill fill) {
    auto table = unsupported_table<Table>();
    fill(table);
    return table;
}

}  // namespace yuba::provider

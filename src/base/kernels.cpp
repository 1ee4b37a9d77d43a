#include "base/kernels.h"

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <type_traits>

namespace yuba {
namespace {

// Picks in both orders. The two picks differ only for zeros of both signs, and in the sign alone, or if there is a NaN.
template <Operator op, typename T, typename Vector>
[[gnu::always_inline]] inline void take_extreme_real(Vector& a, const Vector& b) {
    using Bits = decltype(a < b);
    const auto one = reinterpret_cast<Bits>((op == Operator::min ? a < b : a > b) ? a : b);
    const auto other = reinterpret_cast<Bits>((op == Operator::min ? b < a : b > a) ? b : a);
    a = reinterpret_cast<Vector>(op == Operator::min ? one | other : one & other);
    for (const Bits& bits : {one, other}) {
        const auto pick = reinterpret_cast<Vector>(bits);
        a = pick == pick ? a : std::numeric_limits<T>::quiet_NaN();  // NOLINT(misc-redundant-expression)
    }
}

// One element is a vector of one, so the body of a buffer and its tail cannot follow different rules.
template <Operator op, typename T, size_t width>
[[gnu::always_inline]] inline void combine_vector(std::byte* result, const std::byte* first, const std::byte* second) {
    using Vector [[gnu::vector_size(width)]] = T;
    Vector a;
    Vector b;
    std::memcpy(&a, first, width);
    std::memcpy(&b, second, width);
    if constexpr (op == Operator::sum) a += b;
    if constexpr (op == Operator::product) a *= b;
    if constexpr (op == Operator::min && std::is_integral_v<T>) a = b < a ? b : a;
    if constexpr (op == Operator::max && std::is_integral_v<T>) a = b > a ? b : a;
    if constexpr ((op == Operator::min || op == Operator::max) && !std::is_integral_v<T>)
        take_extreme_real<op, T>(a, b);
    if constexpr (op == Operator::logical_and) a = __builtin_convertvector((a != 0) & (b != 0) & 1, Vector);
    if constexpr (op == Operator::logical_or) a = __builtin_convertvector(((a | b) != 0) & 1, Vector);
    if constexpr (op == Operator::logical_xor) a = __builtin_convertvector(((a != 0) ^ (b != 0)) & 1, Vector);
    if constexpr (op == Operator::bit_and) a &= b;
    if constexpr (op == Operator::bit_or) a |= b;
    if constexpr (op == Operator::bit_xor) a ^= b;
    std::memcpy(result, &a, width);
}

template <Operator op, typename T, size_t width>
[[gnu::always_inline]] inline void combine(std::byte* result, const std::byte* first, const std::byte* second,
                                           size_t bytes) {
    size_t done = 0;
    for (; done + width <= bytes; done += width)
        combine_vector<op, T, width>(result + done, first + done, second + done);
    for (; done < bytes; done += sizeof(T))
        combine_vector<op, T, sizeof(T)>(result + done, first + done, second + done);
}

#ifdef __x86_64__
template <Operator op, typename T>
[[gnu::target("avx512f,avx512bw,avx512dq")]] void combine_avx512(std::byte* result, const std::byte* first,
                                                                 const std::byte* second, size_t bytes) {
    combine<op, T, 64>(result, first, second, bytes);
}

template <Operator op, typename T>
[[gnu::target("avx2")]] void combine_avx2(std::byte* result, const std::byte* first, const std::byte* second,
                                          size_t bytes) {
    combine<op, T, 32>(result, first, second, bytes);
}
#endif

template <Operator op, typename T>
Kernel widest() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return {combine_avx512<op, T>, sizeof(T)};
    if (__builtin_cpu_supports("avx2")) return {combine_avx2<op, T>, sizeof(T)};
#endif
    return {combine<op, T, 16>, sizeof(T)};
}

// Only min and max care about a sign. The others use `Bits`, whose overflow is defined.
template <typename T, typename Bits = T>
Kernel kernel_for(Operator op) {
    if (op == Operator::sum) return widest<Operator::sum, Bits>();
    if (op == Operator::product) return widest<Operator::product, Bits>();
    if (op == Operator::min) return widest<Operator::min, T>();
    if (op == Operator::max) return widest<Operator::max, T>();
    if constexpr (std::is_integral_v<T>) {
        if (op == Operator::logical_and) return widest<Operator::logical_and, Bits>();
        if (op == Operator::logical_or) return widest<Operator::logical_or, Bits>();
        if (op == Operator::logical_xor) return widest<Operator::logical_xor, Bits>();
        if (op == Operator::bit_and) return widest<Operator::bit_and, Bits>();
        if (op == Operator::bit_or) return widest<Operator::bit_or, Bits>();
        if (op == Operator::bit_xor) return widest<Operator::bit_xor, Bits>();
    }
    return {};
}

}  // namespace

Kernel find_kernel(Operator op, Number number) {
    switch (number) {
        case Number::int8: return kernel_for<int8_t, uint8_t>(op);
        case Number::uint8: return kernel_for<uint8_t>(op);
        case Number::int16: return kernel_for<int16_t, uint16_t>(op);
        case Number::uint16: return kernel_for<uint16_t>(op);
        case Number::int32: return kernel_for<int32_t, uint32_t>(op);
        case Number::uint32: return kernel_for<uint32_t>(op);
        case Number::int64: return kernel_for<int64_t, uint64_t>(op);
        case Number::uint64: return kernel_for<uint64_t>(op);
        case Number::float32: return kernel_for<float>(op);
        case Number::float64: return kernel_for<double>(op);
    }
    return {};
}

}  // namespace yuba

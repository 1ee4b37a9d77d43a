#pragma once

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

namespace yuba::test {

template <typename T>
auto bits_of(T number) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(number);
}

// The correctly rounded sum, by MPFR.
template <typename T>
T true_sum(const std::vector<T>& terms) {
    MPFR_DECL_INIT(total, 2200);  // enough never to round
    mpfr_set_zero(total, -1);
    for (const T term : terms) mpfr_add_d(total, total, term, MPFR_RNDN);
    if (mpfr_nan_p(total)) return std::numeric_limits<T>::quiet_NaN();
    if constexpr (sizeof(T) == 4) return mpfr_get_flt(total, MPFR_RNDN);
    return static_cast<T>(mpfr_get_d(total, MPFR_RNDN));
}

// Draws the terms of sums, each sum with a difficulty of its own.
template <typename T>
class HardTerms {
public:
    explicit HardTerms(uint64_t seed) : random_(seed) {}

    std::vector<T> operator()(size_t count) { return (*this)(count, between(0, kinds - 1)); }

    static constexpr int kinds = 7;
    std::vector<T> operator()(size_t count, int kind) {
        const int centre = between(lowest, highest);
        const int spread = between(0, 3 * digits);
        std::vector<T> terms;
        for (size_t index = 0; index < count; ++index) {
            const T partner = index % 2 ? terms.back() : T{};
            if (kind == 0) terms.push_back(number(-8, 8));
            if (kind == 1) terms.push_back(number(centre - spread, centre));
            if (kind == 2) terms.push_back(index % 2 && index + 1 < count ? -partner : number(lowest, highest));
            if (kind == 3) terms.push_back(near_a_tie(index, centre));
            if (kind == 4) terms.push_back(number(highest - 2, highest));
            if (kind == 5) terms.push_back(number(lowest, lowest + spread));
            if (kind == 6) terms.push_back(special(spread));
        }
        std::shuffle(terms.begin(), terms.end(), random_);
        return terms;
    }

private:
    using Limits = std::numeric_limits<T>;
    static constexpr int digits = Limits::digits;
    static constexpr int lowest = Limits::min_exponent - digits;
    static constexpr int highest = Limits::max_exponent - 1;

    int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
    T with_any_sign(T number) { return random_() % 2 ? number : -number; }

    T number(int least_exponent, int greatest_exponent) {
        const auto significand = static_cast<T>((random_() | uint64_t{1} << 63) >> (64 - digits));
        return with_any_sign(std::ldexp(significand, between(least_exponent, greatest_exponent) - digits + 1));
    }

    // A number, half of its last place, and then zeros or specks that decide the tie.
    T near_a_tie(size_t index, int exponent) {
        if (index == 0) return number(exponent, exponent);
        if (index == 1) return with_any_sign(std::ldexp(T{1}, exponent - digits));
        return random_() % 2 ? T{} : with_any_sign(std::ldexp(T{1}, exponent - digits - between(1, 200)));
    }

    T special(int variety) {
        const T specials[] = {T{}, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
        return random_() % 2 ? -T{} : with_any_sign(specials[between(0, variety % 5)]);
    }

    std::mt19937_64 random_;
};

}  // namespace yuba::test

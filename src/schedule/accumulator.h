#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace yuba::schedule {

// The fields of an IEEE 754 number, as masks on its bits.
template <typename T>
struct FloatFormat {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    static constexpr unsigned fraction_width = std::numeric_limits<T>::digits - 1;
    static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
    static constexpr Bits exponent_one = Bits{1} << fraction_width;
    static constexpr Bits infinity = sign - exponent_one;
    static constexpr Bits quiet_nan = infinity + exponent_one / 2;
};

// The exact sum of up to 2^31 numbers: a two's complement count of the smallest subnormal, and flags for what a count
// cannot say. It uses no floating-point instruction. Hosts exchange it as it is, and any bytes make a valid one.
template <typename T>
class Accumulator {
    using Format = FloatFormat<T>;
    using Bits = typename Format::Bits;

public:
    void add(Bits number) {
        const Bits magnitude = number & ~Format::sign;
        const bool negative = number != magnitude;
        if (number != Format::sign) seen_ |= other_than_minus_zero;
        if (magnitude >= Format::infinity) {
            seen_ |= magnitude > Format::infinity ? not_a_number : negative ? minus_infinity : plus_infinity;
            return;
        }
        // Subnormals have the scale of the first exponent, without its leading one.
        const Bits scale = std::max<Bits>(magnitude >> Format::fraction_width, 1) - 1;
        Carry carry = Carry{magnitude - scale * Format::exponent_one} << (scale % 64);
        if (negative) carry = -carry;
        for (size_t limb = scale / 64; carry != 0 && limb < limb_count; ++limb) {
            carry += limbs_[limb];
            limbs_[limb] = static_cast<uint64_t>(carry);
            carry >>= 64;
        }
    }

    void add(const Accumulator& other) {
        seen_ |= other.seen_;
        bool carry = false;
        for (size_t limb = 0; limb < limb_count; ++limb) {
            const bool from_other = __builtin_add_overflow(limbs_[limb], other.limbs_[limb], &limbs_[limb]);
            carry = __builtin_add_overflow(limbs_[limb], uint64_t{carry}, &limbs_[limb]) || from_other;
        }
    }

    Bits rounded() const {
        if ((seen_ & not_a_number) == not_a_number) return Format::quiet_nan;
        if (seen_ & plus_infinity) return Format::infinity;
        if (seen_ & minus_infinity) return Format::sign | Format::infinity;
        if (!(seen_ & other_than_minus_zero)) return Format::sign;
        return limbs_.back() >> 63 ? Format::sign | nearest(negated(limbs_)) : nearest(limbs_);
    }

private:
    __extension__ using Carry = __int128;
    static constexpr size_t largest_width = Format::infinity / Format::exponent_one - 1 + Format::fraction_width;
    static constexpr size_t limb_count = (largest_width + 32 + 63) / 64;  // 32 for the carries and the sign
    using Limbs = std::array<uint64_t, limb_count>;                       // the least significant first

    static constexpr uint64_t plus_infinity = 1;
    static constexpr uint64_t minus_infinity = 2;
    static constexpr uint64_t not_a_number = plus_infinity | minus_infinity;
    static constexpr uint64_t other_than_minus_zero = 4;

    static Limbs negated(Limbs limbs) {
        size_t limb = 0;
        while (limbs[limb] == 0) ++limb;
        limbs[limb] = -limbs[limb];
        while (++limb < limb_count) limbs[limb] = ~limbs[limb];
        return limbs;
    }

    static Bits nearest(const Limbs& magnitude) {
        size_t top = limb_count - 1;
        while (top > 0 && magnitude[top] == 0) --top;
        // Up to the end of the first exponent, the count is the number's own bits.
        if (top == 0 && magnitude[0] < 2 * Format::exponent_one) return static_cast<Bits>(magnitude[0]);

        const int blank = std::countl_zero(magnitude[top]);
        const uint64_t next = top > 0 ? magnitude[top - 1] : 0;
        const uint64_t leading = magnitude[top] << blank | next >> 1 >> (63 - blank);
        uint64_t trailing = next << blank;
        for (size_t limb = 0; limb + 1 < top; ++limb) trailing |= magnitude[limb];

        const uint64_t kept = leading >> (63 - Format::fraction_width);
        const uint64_t dropped = leading << (Format::fraction_width + 1) | uint64_t{trailing != 0};
        const bool up = dropped > (uint64_t{1} << 63) - (kept & 1);
        // The leading one of `kept`, and a carry out of it, run on into the exponent.
        const uint64_t scale = 64 * top + 63 - blank - Format::fraction_width;
        return static_cast<Bits>(std::min<uint64_t>(scale * Format::exponent_one + kept + up, Format::infinity));
    }

    Limbs limbs_{};
    uint64_t seen_ = 0;
};

static_assert(sizeof(Accumulator<float>) == 48 && sizeof(Accumulator<double>) == 280);

}  // namespace yuba::schedule

#include "schedule/exact_sum.h"

#include <cstring>

#include "schedule/accumulator.h"

namespace yuba::schedule {
namespace {

template <typename T>
using BitsOf = typename FloatFormat<T>::Bits;

template <typename Value>
Value value_at(const std::byte* place) {
    Value value;
    std::memcpy(&value, place, sizeof value);
    return value;
}

template <typename Value>
void put_value(std::byte* place, const Value& value) {
    std::memcpy(place, &value, sizeof value);
}

template <typename T>
void widen_numbers(std::byte* accumulators, const std::byte* numbers, size_t count) {
    for (size_t index = 0; index < count; ++index) {
        Accumulator<T> total;
        total.add(value_at<BitsOf<T>>(numbers + index * sizeof(T)));
        put_value(accumulators + index * sizeof total, total);
    }
}

template <typename T>
void add_accumulators(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) {
    for (size_t done = 0; done < bytes; done += sizeof(Accumulator<T>)) {
        auto total = value_at<Accumulator<T>>(first + done);
        total.add(value_at<Accumulator<T>>(second + done));
        put_value(result + done, total);
    }
}

template <typename T>
void round_accumulators(std::byte* numbers, const std::byte* accumulators, size_t count) {
    for (size_t index = 0; index < count; ++index)
        put_value(numbers + index * sizeof(T),
                  value_at<Accumulator<T>>(accumulators + index * sizeof(Accumulator<T>)).rounded());
}

// Sums the first `length` bytes of vectors that lie `stride` apart.
template <typename T>
[[gnu::noinline]] void sum_in_accumulators(std::byte* result, const std::byte* vectors, size_t terms, size_t stride,
                                           size_t length) {
    for (size_t done = 0; done < length; done += sizeof(T)) {
        Accumulator<T> total;
        for (size_t term = 0; term < terms; ++term) total.add(value_at<BitsOf<T>>(vectors + term * stride + done));
        put_value(result + done, total.rounded());
    }
}

// `lanes` values side by side. A vector of one would get poor code.
template <typename T, size_t lanes>
struct LanesOf {
    using Type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};

template <typename T>
struct LanesOf<T, 1> {
    using Type = T;
};

// The quick route adds `lanes` neighbouring elements in doubles, and keeps what each addition rounds away. While that
// remainder is itself exact, the two hold the true sum, and one last addition rounds it. So it is for terms within
// about 2^50 of each other, or 2^25 for floats, which may have no remainder since they would be rounded twice.
template <typename T, size_t lanes>
class QuickSum {
public:
    // False, with nothing written, if the sum needs accumulators.
    [[gnu::always_inline]] static bool sum(std::byte* result, const std::byte* vectors, size_t terms, size_t stride) {
        Doubles total;
        Doubles excess{};  // of `total` over the true sum; it is never -0, so taking it away keeps the sign of zero
        Doubles number;
        Doubles lost;
        if (!load(total, vectors)) return false;
        for (size_t term = 1; term < terms; ++term) {
            if (!load(number, vectors + term * stride)) return false;
            add(total, number, lost);
            if constexpr (std::is_same_v<T, double>) {
                if (term == 1) {  // nothing is lost in taking from zero
                    excess -= lost;
                    continue;
                }
                add(excess, -lost, lost);
            }
            if (any(lost != 0)) return false;
        }
        Numbers rounded;
        convert(rounded, total - excess);
        std::memcpy(result, &rounded, sizeof rounded);
        return true;
    }

private:
    using Format = FloatFormat<T>;
    using Numbers = typename LanesOf<T, lanes>::Type;
    using Doubles = typename LanesOf<double, lanes>::Type;

    // Sums of zeros and numbers between these bounds are neither subnormal nor infinite: none is flushed, or traps.
    static constexpr BitsOf<T> least = (Format::fraction_width + 1) * Format::exponent_one;
    static constexpr BitsOf<T> most = Format::infinity - 34 * Format::exponent_one;

    [[gnu::always_inline]] static bool load(Doubles& doubles, const std::byte* place) {
        typename LanesOf<BitsOf<T>, lanes>::Type magnitudes;
        std::memcpy(&magnitudes, place, sizeof magnitudes);
        magnitudes &= ~Format::sign;
        if (any((magnitudes - least > most - least) & (magnitudes != 0))) return false;
        Numbers numbers;
        std::memcpy(&numbers, place, sizeof numbers);
        convert(doubles, numbers);
        return true;
    }

    // Knuth's two-sum: afterwards `total` and `lost` add up to exactly what `total` and `number` did.
    [[gnu::always_inline]] static void add(Doubles& total, const Doubles& number, Doubles& lost) {
        const Doubles sum = total + number;
        const Doubles taken = sum - total;
        lost = (total - (sum - taken)) + (number - taken);
        total = sum;
    }

    template <typename To, typename From>
    [[gnu::always_inline]] static void convert(To& to, const From& from) {
        if constexpr (lanes == 1)
            to = static_cast<To>(from);
        else
            to = __builtin_convertvector(from, To);
    }

    template <typename Flags>
    [[gnu::always_inline]] static bool any(const Flags& flags) {
        if constexpr (lanes == 1)
            return flags;
        else if constexpr (lanes == 2)
            return flags[0] | flags[1];
        else
            return (flags[0] | flags[2]) | (flags[1] | flags[3]);
    }
};

// Trying it is portable, and quicker than reading the control register.
inline bool rounds_to_nearest() {
    static const volatile double speck = 0x1p-60;
    return 1 + speck == 1 - speck;
}

template <typename T, size_t lanes>
[[gnu::always_inline]] inline void sum_vectors(std::byte* result, const std::byte* vectors, size_t terms,
                                               size_t bytes) {
    if (!rounds_to_nearest()) return sum_in_accumulators<T>(result, vectors, terms, bytes, bytes);
    size_t done = 0;
    for (constexpr size_t length = lanes * sizeof(T); done + length <= bytes; done += length)
        if (!QuickSum<T, lanes>::sum(result + done, vectors + done, terms, bytes)) [[unlikely]]
            sum_in_accumulators<T>(result + done, vectors + done, terms, bytes, length);
    for (; done < bytes; done += sizeof(T))
        if (!QuickSum<T, 1>::sum(result + done, vectors + done, terms, bytes)) [[unlikely]]
            sum_in_accumulators<T>(result + done, vectors + done, terms, bytes, sizeof(T));
}

#ifdef __x86_64__
template <typename T>
[[gnu::target("avx2")]] void sum_vectors_avx2(std::byte* result, const std::byte* vectors, size_t terms, size_t bytes) {
    sum_vectors<T, 4>(result, vectors, terms, bytes);
}
#endif

template <typename T>
ExactSum make_exact_sum() {
    ExactSum exact{.number_size = sizeof(T),
                   .accumulator_size = sizeof(Accumulator<T>),
                   .widen = widen_numbers<T>,
                   .add = {add_accumulators<T>, sizeof(Accumulator<T>)},
                   .round = round_accumulators<T>,
                   .sum = sum_vectors<T, 2>};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) exact.sum = sum_vectors_avx2<T>;
#endif
    return exact;
}

}  // namespace

const ExactSum& exact_sum_of(Number number) {
    static const ExactSum of_floats = make_exact_sum<float>();
    static const ExactSum of_doubles = make_exact_sum<double>();
    return number == Number::float32 ? of_floats : of_doubles;
}

}  // namespace yuba::schedule

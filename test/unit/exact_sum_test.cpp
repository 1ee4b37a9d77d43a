#include "schedule/exact_sum.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cstring>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "sum_oracle.h"

namespace yuba::test {
namespace {

template <typename T>
class ExactSums : public testing::Test {
protected:
    using Terms = std::vector<T>;
    using Limits = std::numeric_limits<T>;
    using Bytes = std::vector<std::byte>;

    Bytes widened(const std::byte* numbers, size_t count) {
        Bytes accumulators(count * exact.accumulator_size, std::byte{0xa5});
        exact.widen(accumulators.data(), numbers, count);
        return accumulators;
    }

    void add(Bytes& total, const Bytes& other) {
        exact.add.combine(total.data(), total.data(), other.data(), total.size());
    }

    // Merges accumulators in a random tree.
    void sum_by_accumulators(std::byte* result, const std::byte* vectors, size_t terms, size_t count) {
        std::vector<Bytes> parts;
        for (size_t term = 0; term < terms; ++term) parts.push_back(widened(vectors + term * count * sizeof(T), count));
        for (; parts.size() > 1; parts.pop_back()) add(parts[random() % (parts.size() - 1)], parts.back());
        exact.round(result, parts[0].data(), count);
    }

    // Each of `sums` is one element of the vectors. Both routes run on unaligned numbers, after `set_environment`.
    void expect_sums(
        const std::vector<Terms>& sums, const Terms& expected, void (*set_environment)() = [] {}) {
        const size_t terms = sums[0].size();
        const size_t bytes = sums.size() * sizeof(T);
        Bytes vectors(1 + terms * bytes);
        for (size_t term = 0; term < terms; ++term)
            for (size_t index = 0; index < sums.size(); ++index)
                std::memcpy(&vectors[1 + term * bytes + index * sizeof(T)], &sums[index][term], sizeof(T));

        Terms merged(sums.size());
        Terms direct(sums.size());
        set_environment();
        sum_by_accumulators(reinterpret_cast<std::byte*>(merged.data()), &vectors[1], terms, sums.size());
        exact.sum(&vectors[1], &vectors[1], terms, bytes);
        std::fesetenv(FE_DFL_ENV);
        std::memcpy(direct.data(), &vectors[1], bytes);

        for (size_t index = 0; index < sums.size(); ++index) {
            ASSERT_EQ(bits_of(merged[index]), bits_of(expected[index])) << testing::PrintToString(sums[index]);
            ASSERT_EQ(bits_of(direct[index]), bits_of(expected[index])) << testing::PrintToString(sums[index]);
        }
    }

    void expect_in_any_order(const Terms& terms, T expected) {
        std::vector<Terms> orders(11, terms);
        for (Terms& order : orders) std::shuffle(order.begin(), order.end(), random);
        expect_sums(orders, Terms(orders.size(), expected));
    }

    void compare_with_mpfr(int rounds, void (*set_environment)()) {
        HardTerms<T> draw(random());
        for (int round = 0; round < rounds && !HasFailure(); ++round) {
            const size_t terms = 1 + random() % (round % 16 ? 5 : 70);
            // Vectors of one kind stay on one route; mixed ones change between lanes.
            const int kind = round % (draw.kinds + 2);
            std::vector<Terms> sums(1 + random() % 11);
            Terms expected;
            for (Terms& sum : sums) {
                sum = kind < draw.kinds ? draw(terms, kind) : draw(terms);
                expected.push_back(true_sum(sum));
            }
            expect_sums(sums, expected, set_environment);
        }
    }

    const schedule::ExactSum& exact = schedule::exact_sum_of(sizeof(T) == 4 ? Number::float32 : Number::float64);
    std::mt19937_64 random{static_cast<uint64_t>(GTEST_FLAG_GET(random_seed))};
};

using FloatingTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSums, FloatingTypes);

TYPED_TEST(ExactSums, AgreeWithMpfr) {
    this->compare_with_mpfr(10'000, [] {});
}

TYPED_TEST(ExactSums, IgnoreTheRoundingMode) {
    this->compare_with_mpfr(500, [] { std::fesetround(FE_UPWARD); });
    this->compare_with_mpfr(500, [] { std::fesetround(FE_DOWNWARD); });
    this->compare_with_mpfr(500, [] { std::fesetround(FE_TOWARDZERO); });
}

TYPED_TEST(ExactSums, SpringNoTrap) {
    this->compare_with_mpfr(1000, [] { feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW); });
}

#ifdef __x86_64__
TYPED_TEST(ExactSums, IgnoreFlushToZero) {
    constexpr unsigned subnormals_are_zero = 0x40;
    this->compare_with_mpfr(2000, [] { _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | subnormals_are_zero); });
}
#endif

TYPED_TEST(ExactSums, OverflowOnlyInTheFinalRounding) {
    using Limits = typename TestFixture::Limits;
    const TypeParam max = Limits::max();
    const TypeParam half_place = (max - std::nextafter(max, TypeParam{})) / 2;
    this->expect_in_any_order({max, max, -max}, max);
    this->expect_in_any_order({max, max, -max, -max, Limits::denorm_min()}, Limits::denorm_min());
    this->expect_in_any_order({max, half_place}, Limits::infinity());
    this->expect_in_any_order({max, half_place, -Limits::denorm_min()}, max);
    this->expect_in_any_order({-max, -max}, -Limits::infinity());
}

TYPED_TEST(ExactSums, DefineInfinitiesNanAndZero) {
    using Limits = typename TestFixture::Limits;
    const TypeParam infinity = Limits::infinity();
    this->expect_in_any_order({-infinity, Limits::max(), Limits::max()}, -infinity);
    this->expect_in_any_order({infinity, 1, -infinity}, Limits::quiet_NaN());
    this->expect_in_any_order({-Limits::signaling_NaN(), infinity, 1}, Limits::quiet_NaN());
    this->expect_in_any_order({-0.0, -0.0, -0.0}, -0.0);
    this->expect_in_any_order({-0.0, 0.0, -0.0}, 0.0);
    this->expect_in_any_order({-0.0, 1, -1}, 0.0);
}

TYPED_TEST(ExactSums, HoldTwoToThe31Terms) {
    const auto times_two_to_the_31 = [this](TypeParam number) {
        auto total = this->widened(reinterpret_cast<const std::byte*>(&number), 1);
        for (int doubling = 0; doubling < 31; ++doubling) this->add(total, total);
        return total;
    };
    const auto rounded = [this](const auto& total) {
        TypeParam number{};
        this->exact.round(reinterpret_cast<std::byte*>(&number), total.data(), 1);
        return number;
    };
    const TypeParam max = TestFixture::Limits::max();
    const TypeParam less = std::nextafter(max, TypeParam{});
    auto total = times_two_to_the_31(-max);
    EXPECT_EQ(rounded(total), -TestFixture::Limits::infinity());
    EXPECT_EQ(rounded(times_two_to_the_31(max)), TestFixture::Limits::infinity());
    this->add(total, times_two_to_the_31(less));
    EXPECT_EQ(rounded(total), std::ldexp(less - max, 31));
}

}  // namespace
}  // namespace yuba::test

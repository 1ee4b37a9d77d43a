#include <bit>
#include <cmath>
#include <numeric>

#include "base/kernels.h"
#include "support.h"

namespace yuba::test {
namespace {

template <typename T>
T apply(Operator op, T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (op >= Operator::min && std::isunordered(a, b)) return std::numeric_limits<T>::quiet_NaN();
        if (op >= Operator::min && a == b) return std::signbit(a) == (op == Operator::min) ? a : b;
    }
    if (op == Operator::min) return std::min(a, b);
    if (op == Operator::max) return std::max(a, b);
    if constexpr (std::is_floating_point_v<T>) {
        return op == Operator::sum ? a + b : a * b;
    } else {
        const uint64_t x = std::make_unsigned_t<T>(a);
        const uint64_t y = std::make_unsigned_t<T>(b);
        switch (op) {
            case Operator::sum: return static_cast<T>(x + y);
            case Operator::product: return static_cast<T>(x * y);
            case Operator::logical_and: return x != 0 && y != 0;
            case Operator::logical_or: return x != 0 || y != 0;
            case Operator::logical_xor: return (x != 0) != (y != 0);
            case Operator::bit_and: return static_cast<T>(x & y);
            case Operator::bit_or: return static_cast<T>(x | y);
            default: return static_cast<T>(x ^ y);
        }
    }
}

// Only min and max promise which NaN comes out.
template <typename T>
T draw(Random& random, Operator op) {
    if constexpr (std::is_floating_point_v<T>) {
        if (op >= Operator::min && random.one_in(8)) return random.one_in(2) ? NAN : -NAN;
        if (random.one_in(4)) return random.one_in(2) ? T{0} : -T{0};
        return static_cast<T>(static_cast<int32_t>(random.bits())) / 1000;
    } else {
        return random.one_in(4) ? 0 : static_cast<T>(random.bits());
    }
}

// Writes one random element of each operand, and what they should give.
template <typename T>
void draw_case(Random& random, Operator op, std::byte* first, std::byte* second, std::byte* result) {
    const T a = draw<T>(random, op);
    const T b = draw<T>(random, op);
    const T expected = apply(op, a, b);
    std::memcpy(first, &a, sizeof a);
    std::memcpy(second, &b, sizeof b);
    std::memcpy(result, &expected, sizeof expected);
}

void expect_kernel(Operator op, Number number, size_t size, decltype(&draw_case<int>) draw_element) {
    SCOPED_TRACE(fmt::format("operator {} on number {}", static_cast<int>(op), static_cast<int>(number)));
    const Kernel kernel = find_kernel(op, number);
    if (number >= Number::float32 && op > Operator::max) {
        EXPECT_EQ(kernel.combine, nullptr);
        return;
    }
    ASSERT_EQ(kernel.element_size, size);
    Random random(1);
    for (size_t count = 1; count <= 130; ++count) {
        // Two operands and a result, each misaligned, amid bytes that must not change.
        const size_t stride = count * size + 67;
        Bytes memory = random.bytes(3 * stride);
        std::byte* first = &memory[1];
        std::byte* second = first + stride;
        Bytes results(count * size);
        for (size_t at = 0; at < results.size(); at += size)
            draw_element(random, op, first + at, second + at, &results[at]);
        const size_t target = 1 + count % 3 * stride;
        Bytes expected = memory;
        std::ranges::copy(results, &expected[target]);
        kernel.combine(&memory[target], first, second, results.size());
        ASSERT_TRUE(memory == expected) << count;
    }
}

template <typename T>
void expect_kernels(Number number) {
    for (int op = 0; op <= static_cast<int>(Operator::bit_xor); ++op) {
        expect_kernel(static_cast<Operator>(op), number, sizeof(T), draw_case<T>);
    }
}

TEST(Kernels, AgreeWithScalarArithmetic) {
    expect_kernels<int8_t>(Number::int8);
    expect_kernels<uint8_t>(Number::uint8);
    expect_kernels<int16_t>(Number::int16);
    expect_kernels<uint16_t>(Number::uint16);
    expect_kernels<int32_t>(Number::int32);
    expect_kernels<uint32_t>(Number::uint32);
    expect_kernels<int64_t>(Number::int64);
    expect_kernels<uint64_t>(Number::uint64);
    expect_kernels<float>(Number::float32);
    expect_kernels<double>(Number::float64);
}

}  // namespace
}  // namespace yuba::test

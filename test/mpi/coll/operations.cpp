#include <cmath>
#include <complex>

#include "trial.h"

// What each operation computes.
namespace yuba::test {
namespace {

struct Least {
    auto operator()(auto left, auto right) const { return std::min(left, right); }
};
struct Greatest {
    auto operator()(auto left, auto right) const { return std::max(left, right); }
};

template <typename T>
struct Located {
    T value;
    int index;
};

template <typename T>
Located<T> often_tied(uint64_t bits, int /*rank*/) {
    return {static_cast<T>(bits >> 62), static_cast<int>(bits >> 40 & 0xffff)};
}

template <typename Better>
struct BestLocated {
    auto operator()(auto left, auto right) const {
        const bool is_right = left.value == right.value ? right.index < left.index : Better()(right.value, left.value);
        return is_right ? right : left;
    }
};

// Products of these are exact, and have no zero part whose sign the order could change.
template <typename T>
std::complex<T> tame_complex(uint64_t bits, int rank) {
    const T sign = bits >> 63 ? 1 : -1;
    return rank < 12 ? std::complex<T>(2 * sign, sign) : std::complex<T>(sign, 0);
}

class Operations : public CollectiveTest {
protected:
    // Each element gets an allreduce and one other reduction. The odd count leaves a tail after any vector width.
    void check(const Element& element, int items = 131) {
        const std::array others = {Kind::reduce, Kind::reduce_scatter, Kind::reduce_scatter_block, Kind::scan,
                                   Kind::exscan};
        for (const Kind kind : {Kind::allreduce, others.at(random() % others.size())}) {
            Case drawn = any_case(kind, 0);
            drawn.element = &element;
            drawn.items = items;
            run(drawn);
        }
    }

    template <typename T, auto value, typename Combine>
    void check(MPI_Datatype type, MPI_Op op) {
        Element element = element_of<T, value, Combine>(type, op);
        if (std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64) {
            element.fields = {{0, 10}};
            element.moves_padding = true;
        }
        check(element);
    }

    // `Wide` is where the arithmetic is done; for integers it wraps around.
    template <typename T, auto value, typename Wide = T>
    void check_arithmetic(MPI_Datatype type) {
        check<T, value, std::plus<Wide>>(type, MPI_SUM);
        check<T, value, std::multiplies<Wide>>(type, MPI_PROD);
    }

    template <typename T, auto value, typename Wide = T>
    void check_number(MPI_Datatype type) {
        check_arithmetic<T, value, Wide>(type);
        check<T, value, Least>(type, MPI_MIN);
        check<T, value, Greatest>(type, MPI_MAX);
    }

    template <typename T>
    void check_logic(MPI_Datatype type) {
        check<T, any_integer<T>, std::logical_and<bool>>(type, MPI_LAND);
        check<T, any_integer<T>, std::logical_or<bool>>(type, MPI_LOR);
        check<T, any_integer<T>, std::not_equal_to<bool>>(type, MPI_LXOR);
    }

    template <typename T>
    void check_integer(MPI_Datatype type, std::initializer_list<MPI_Datatype> aliases) {
        check_number<T, any_integer<T>, uint64_t>(type);
        check_logic<T>(type);
        check<T, any_integer<T>, std::bit_and<T>>(type, MPI_BAND);
        check<T, any_integer<T>, std::bit_or<T>>(type, MPI_BOR);
        check<T, any_integer<T>, std::bit_xor<T>>(type, MPI_BXOR);
        // The maximum shows both the width and the sign.
        for (MPI_Datatype alias : aliases) check<T, any_integer<T>, Greatest>(alias, MPI_MAX);
    }

    template <typename T>
    void check_located(MPI_Datatype type) {
        for (Element element : {element_of<Located<T>, often_tied<T>, BestLocated<std::less<>>>(type, MPI_MINLOC),
                                element_of<Located<T>, often_tied<T>, BestLocated<std::greater<>>>(type, MPI_MAXLOC)}) {
            element.fields = {{0, sizeof(T)}, {offsetof(Located<T>, index), sizeof(int)}};
            for (const int items : {1, 1000, 5000}) check(element, items);
        }
    }

    // Every position holds `own`, and must come to hold the bits of `expected`.
    template <typename T>
    void expect_everywhere(MPI_Datatype type, MPI_Op op, T own, T expected, int count, MPI_Comm over) {
        std::vector<T> values(count, own);
        MPI_Allreduce(MPI_IN_PLACE, values.data(), count, type, op, over);
        EXPECT_EQ(std::memcmp(values.data(), std::vector<T>(count, expected).data(), count * sizeof(T)), 0)
            << count << " of " << +own << " should give " << +expected << ", not " << +values.front() << " to "
            << +values.back();
    }

    template <typename T>
    void expect_rule_for_unordered(MPI_Datatype type, int odd_one, int count) {
        const T nan = std::numeric_limits<T>::quiet_NaN();
        const bool is_odd = rank == odd_one;
        expect_everywhere<T>(type, MPI_MIN, is_odd ? nan : T(rank), nan, count, comm);
        expect_everywhere<T>(type, MPI_MAX, is_odd ? nan : T(rank), nan, count, comm);
        expect_everywhere<T>(type, MPI_MIN, is_odd ? -T{} : T{}, -T{}, count, comm);
        expect_everywhere<T>(type, MPI_MAX, is_odd ? T{} : -T{}, T{}, count, comm);
    }
};

TEST_F(Operations, OnIntegers) {
    check_integer<int8_t>(MPI_INT8_T, {MPI_SIGNED_CHAR, MPI_INTEGER1});
    check_integer<uint8_t>(MPI_UINT8_T, {MPI_UNSIGNED_CHAR});
    check_integer<int16_t>(MPI_INT16_T, {MPI_SHORT, MPI_INTEGER2});
    check_integer<uint16_t>(MPI_UINT16_T, {MPI_UNSIGNED_SHORT});
    check_integer<int32_t>(MPI_INT32_T, {MPI_INT, MPI_INTEGER, MPI_INTEGER4});
    check_integer<uint32_t>(MPI_UINT32_T, {MPI_UNSIGNED});
    check_integer<int64_t>(MPI_INT64_T, {MPI_LONG, MPI_LONG_LONG, MPI_INTEGER8, MPI_AINT, MPI_OFFSET, MPI_COUNT});
    check_integer<uint64_t>(MPI_UINT64_T, {MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG});
    check_logic<bool>(MPI_C_BOOL);
}

TEST_F(Operations, OnRealAndComplexNumbers) {
    for (MPI_Datatype type : {MPI_FLOAT, MPI_REAL}) check_number<float, tame_real<float>>(type);
    for (MPI_Datatype type : {MPI_DOUBLE, MPI_DOUBLE_PRECISION}) check_number<double, tame_real<double>>(type);
    check_number<long double, tame_real<long double>>(MPI_LONG_DOUBLE);
    check_arithmetic<std::complex<float>, tame_complex<float>>(MPI_C_FLOAT_COMPLEX);
    check_arithmetic<std::complex<double>, tame_complex<double>>(MPI_C_DOUBLE_COMPLEX);
}

// A buffer ends with its page, so each of these starts 4 bytes past the alignment of every vector.
TEST_F(Operations, OnFloatsThatStartOffAlignment) {
    const Element floats = element_of<float, tame_real<float>, std::plus<>>(MPI_FLOAT, MPI_SUM);
    for (const int vectors : {1, 9, 3000}) check(floats, 16 * vectors - 1);
}

TEST_F(Operations, MinlocAndMaxlocGiveTheLowestIndex) {
    check_located<double>(MPI_DOUBLE_INT);
    check_located<short>(MPI_SHORT_INT);
    check_located<int>(MPI_2INT);
}

TEST_F(Operations, IntegersWrapAtEveryPosition) {
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank / 2, rank, &pair);
    for (int count = 1; size_of(pair) == 2 && count <= 130; ++count) {
        expect_everywhere<uint8_t>(MPI_UINT8_T, MPI_SUM, rank % 2 == 0 ? 200 : 100, 44, count, pair);
        expect_everywhere<uint16_t>(MPI_UINT16_T, MPI_SUM, 40'000, 14'464, count, pair);
        expect_everywhere<int16_t>(MPI_INT16_T, MPI_SUM, 16'384, -32'768, count, pair);
    }
    MPI_Comm_free(&pair);
}

TEST_F(Operations, NanPrevailsAndMinusZeroIsLessThanZero) {
    if (route() == Route::stock) GTEST_SKIP() << "the rule is Yuba's";
    for (int turn = 0; turn < ranks * effort(); ++turn) {
        expect_rule_for_unordered<float>(MPI_FLOAT, turn % ranks, 1 + static_cast<int>(random() % 130));
        expect_rule_for_unordered<double>(MPI_DOUBLE, turn % ranks, 1 + static_cast<int>(random() % 130));
    }
    expect_rule_for_unordered<double>(MPI_DOUBLE, ranks / 2, 20'001);
}

TEST_F(Operations, DigitsJoinInRankOrder) {
    const auto first_digits = [](int count) {
        uint32_t number = 0;
        for (int digit = 1; digit <= count; ++digit) number = 10 * number + digit;
        return number;
    };
    const std::vector<int> ones(ranks, 1);
    std::vector<Numeral> own(ranks, {static_cast<uint32_t>(rank + 1), 10});
    for (const Traits& traits : collectives) {
        if (!traits.reduces()) continue;
        for (int turn = 0; turn < std::max(traits.has_root() ? ranks : 0, 3); ++turn) {
            Numeral joined{};
            const int root = turn % ranks;
            complete(traits.kind, forms.at(turn % 3),
                     {comm, {own.data(), 1, numerals().type, ones.data()}, {&joined}, numerals().op, root});
            const int digits = traits.kind == Kind::scan ? rank + 1 : traits.kind == Kind::exscan ? rank : ranks;
            if (digits == 0 || (traits.has_root() && rank != root)) continue;
            EXPECT_EQ(joined.value, first_digits(digits)) << traits.name;
        }
    }
}

}  // namespace
}  // namespace yuba::test

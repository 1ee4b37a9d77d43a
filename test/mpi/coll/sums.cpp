#include <chrono>
#include <thread>

#include "trial.h"
#include "unit/sum_oracle.h"

// The bits of floating-point sums.
namespace yuba::test {
namespace {

// Items of `parts` numbers, whose sums are ill-conditioned and are rounded by MPFR.
template <typename T, size_t parts>
Element exactly_summed(MPI_Datatype type) {
    const auto draw = [](const Draw& part) {
        constexpr size_t period = 61;  // the draws are slow
        HardTerms<T> hard_terms(part.seed);
        std::array<T, period> own{};
        for (T& number : own) number = hard_terms(part.ranks)[part.rank];
        Bytes bytes(part.items * parts * sizeof(T));
        for (size_t index = 0; index < part.items * parts; ++index)
            std::memcpy(&bytes[index * sizeof(T)], &own[(part.first * parts + index) % period], sizeof(T));
        return bytes;
    };
    const auto fold = [](std::span<const Bytes> contributions) {
        Bytes sums = contributions[0];
        std::vector<T> terms(contributions.size());
        for (size_t at = 0; at < sums.size(); at += sizeof(T)) {
            for (size_t rank = 0; rank < terms.size(); ++rank) terms[rank] = item_at<T>(&contributions[rank][at]);
            const T sum = true_sum(terms);
            std::memcpy(&sums[at], &sum, sizeof sum);
        }
        return sums;
    };
    return {type, MPI_SUM, parts * sizeof(T), draw, fold};
}

class Sums : public CollectiveTest {
protected:
    void SetUp() override {
        if (route() == Route::stock) GTEST_SKIP() << "these promises are Yuba's";
    }

    void expect_exact(Kind kind, const Element& element, int items) {
        Case drawn = any_case(kind, 0);
        drawn.element = &element;
        drawn.items = items;
        run(drawn);
    }

    const std::array<Element, 4> elements = {exactly_summed<float, 1>(MPI_FLOAT), exactly_summed<double, 1>(MPI_DOUBLE),
                                             exactly_summed<float, 2>(MPI_C_FLOAT_COMPLEX),
                                             exactly_summed<double, 2>(MPI_C_DOUBLE_COMPLEX)};
};

TEST_F(Sums, OfUpToEightElementsAreCorrectlyRounded) {
    for (int round = 0; round < effort(); ++round) {
        for (const Traits& traits : collectives) {
            if (!traits.reduces()) continue;
            for (const Element& element : elements)
                for (const int items : {1, 2 + static_cast<int>(random() % 6), 8})
                    expect_exact(traits.kind, element, items);
        }
    }
}

TEST_F(Sums, AreExactUnderEveryNameOfTheirType) {
    for (MPI_Datatype type : {MPI_REAL, MPI_REAL4}) expect_exact(Kind::allreduce, exactly_summed<float, 1>(type), 8);
    for (MPI_Datatype type : {MPI_DOUBLE_PRECISION, MPI_REAL8})
        expect_exact(Kind::allreduce, exactly_summed<double, 1>(type), 8);
    for (MPI_Datatype type : {MPI_COMPLEX, MPI_COMPLEX8, MPI_CXX_FLOAT_COMPLEX})
        expect_exact(Kind::allreduce, exactly_summed<float, 2>(type), 8);
    for (MPI_Datatype type : {MPI_DOUBLE_COMPLEX, MPI_COMPLEX16, MPI_CXX_DOUBLE_COMPLEX})
        expect_exact(Kind::allreduce, exactly_summed<double, 2>(type), 8);
}

TEST_F(Sums, KeepWhatLargeTermsWouldSwamp) {
    if (ranks < 4) GTEST_SKIP() << "needs four ranks";
    double sum = rank < 4 ? std::array{1e16, 1.0, -1e16, 1.0}.at(rank) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
    EXPECT_EQ(sum, 2);
}

TEST_F(Sums, OfAnyLengthAreExactOnRequest) {
    const char* limit = std::getenv("YUBA_EXACT_SUM_LIMIT");
    if (limit == nullptr || std::string_view(limit) != "all") GTEST_SKIP() << "needs YUBA_EXACT_SUM_LIMIT=all";
    for (const Traits& traits : collectives) {
        if (!traits.reduces()) continue;
        for (const int items : {9, 130, 5000 * effort()}) expect_exact(traits.kind, elements.at(random() % 4), items);
    }
}

TEST_F(Sums, OfAnyLengthHaveTheSameBitsOnAllRanksWhoeverIsLate) {
    for (const int count : {9, 1000, 50'003}) {
        std::vector<double> terms(count);
        for (int i = 0; i < count; ++i) terms[i] = static_cast<double>(scramble(i * ranks + rank) >> i % 50) / 3;
        std::vector<double> first(count);
        MPI_Allreduce(terms.data(), first.data(), count, MPI_DOUBLE, MPI_SUM, comm);
        MPI_Bcast(first.data(), count, MPI_DOUBLE, 0, comm);
        for (int round = 0; round < (count > 1000 ? 3 : 10) * effort(); ++round) {
            std::this_thread::sleep_for(std::chrono::microseconds(scramble(random() + rank) >> 55));
            std::vector<double> sums(count);
            complete(Kind::allreduce, forms.at(round % 3),
                     {comm, {terms.data(), count, MPI_DOUBLE}, {sums.data()}, MPI_SUM});
            EXPECT_TRUE(sums == first) << count << " elements in round " << round;
        }
    }
}

}  // namespace
}  // namespace yuba::test

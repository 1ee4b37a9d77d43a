#include "common/scalar_kernels.h"

#include <cmath>
#include <complex>
#include <cstring>
#include <functional>

namespace yuba::mca {
namespace {

// Two values as Yuba moves them: with no gap, at any alignment.
template <typename First, typename Second = First>
struct [[gnu::packed, gnu::may_alias]] Two {
    First first;
    Second second;
};

template <typename T>
struct [[gnu::packed, gnu::may_alias]] One {
    T value;
};

// `merge` folds the second element into the first, whose padding thus goes into the result on every rank.
template <typename Element, void (*merge)(Element&, const Element&)>
Kernel elementwise() {
    const auto combine = [](std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) {
        for (size_t done = 0; done < bytes; done += sizeof(Element)) {
            Element other;
            std::memcpy(&other, second + done, sizeof other);
            std::memmove(result + done, first + done, sizeof other);
            merge(*reinterpret_cast<Element*>(result + done), other);
        }
    };
    return {combine, sizeof(Element)};
}

template <typename Pair, typename Better>
void keep_better(Pair& kept, const Pair& other) {
    const auto ours = kept.first;
    const auto theirs = other.first;
    if (Better()(theirs, ours) || (theirs == ours && other.second < kept.second))
        std::memcpy(&kept, &other, sizeof kept);
}

template <typename Value, typename Index = int>
Kernel location_kernel(const ompi_op_t* op) {
    using Pair = Two<Value, Index>;
    return op == MPI_MINLOC ? elementwise<Pair, keep_better<Pair, std::less<>>>()
                            : elementwise<Pair, keep_better<Pair, std::greater<>>>();
}

Kernel find_location_kernel(const ompi_op_t* op, const ompi_datatype_t* type) {
    if (type == MPI_FLOAT_INT) return location_kernel<float>(op);
    if (type == MPI_DOUBLE_INT) return location_kernel<double>(op);
    if (type == MPI_LONG_DOUBLE_INT) return location_kernel<long double>(op);
    if (type == MPI_SHORT_INT) return location_kernel<short>(op);
    if (type == MPI_LONG_INT) return location_kernel<long>(op);
    if (type == MPI_2INT || (type == MPI_2INTEGER && type->super.size == 2 * sizeof(int)))
        return location_kernel<int>(op);
    if (type == MPI_2REAL && type->super.size == 2 * sizeof(float)) return location_kernel<float, float>(op);
    if (type == MPI_2DOUBLE_PRECISION && type->super.size == 2 * sizeof(double))
        return location_kernel<double, double>(op);
    return {};
}

template <typename T>
void multiply_complex(Two<T>& kept, const Two<T>& other) {
    const std::complex<T> product =
        std::complex<T>(T{kept.first}, T{kept.second}) * std::complex<T>(T{other.first}, T{other.second});
    kept.first = product.real();
    kept.second = product.imag();
}

using Long = One<long double>;

template <typename Arithmetic>
void calculate(Long& kept, const Long& other) {
    kept.value = Arithmetic()(+kept.value, +other.value);
}

// By the rule of the vector kernels: NaN wins, and -0 is less than +0.
template <bool keeps_least>
void keep_extreme(Long& kept, const Long& other) {
    const long double ours = kept.value;
    const long double theirs = other.value;
    const bool theirs_is_less = theirs == ours ? std::signbit(theirs) : theirs < ours;
    if (std::isnan(theirs) || (!std::isnan(ours) && theirs_is_less == keeps_least)) kept.value = theirs;
}

}  // namespace

Kernel find_scalar_kernel(const ompi_op_t* op, const ompi_datatype_t* type) {
    if (!ompi_datatype_is_predefined(type)) return {};
    if (op == MPI_MINLOC || op == MPI_MAXLOC) return find_location_kernel(op, type);
    const bool is_long_complex = type == MPI_C_LONG_DOUBLE_COMPLEX || type == MPI_CXX_LONG_DOUBLE_COMPLEX;
    if (op == MPI_SUM && (type == MPI_LONG_DOUBLE || is_long_complex))
        return elementwise<Long, calculate<std::plus<>>>();
    if (op == MPI_MIN && type == MPI_LONG_DOUBLE) return elementwise<Long, keep_extreme<true>>();
    if (op == MPI_MAX && type == MPI_LONG_DOUBLE) return elementwise<Long, keep_extreme<false>>();
    if (op != MPI_PROD) return {};
    if (type == MPI_LONG_DOUBLE) return elementwise<Long, calculate<std::multiplies<>>>();
    if (is_long_complex) return elementwise<Two<long double>, multiply_complex<long double>>();
    if (type->super.id == OPAL_DATATYPE_FLOAT_COMPLEX) return elementwise<Two<float>, multiply_complex<float>>();
    if (type->super.id == OPAL_DATATYPE_DOUBLE_COMPLEX) return elementwise<Two<double>, multiply_complex<double>>();
    return {};
}

}  // namespace yuba::mca

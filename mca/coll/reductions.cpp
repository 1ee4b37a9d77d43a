#include "coll/reductions.h"

#include <optional>

namespace yuba::mca::coll {
namespace {

std::optional<Operator> operator_of(const ompi_op_t& op) {
    if ((op.o_flags & OMPI_OP_FLAGS_INTRINSIC) == 0) return std::nullopt;
    switch (op.op_type) {
        case OMPI_OP_SUM: return Operator::sum;
        case OMPI_OP_PROD: return Operator::product;
        case OMPI_OP_MIN: return Operator::min;
        case OMPI_OP_MAX: return Operator::max;
        case OMPI_OP_LAND: return Operator::logical_and;
        case OMPI_OP_LOR: return Operator::logical_or;
        case OMPI_OP_LXOR: return Operator::logical_xor;
        case OMPI_OP_BAND: return Operator::bit_and;
        case OMPI_OP_BOR: return Operator::bit_or;
        case OMPI_OP_BXOR: return Operator::bit_xor;
        default: return std::nullopt;
    }
}

std::optional<Number> number_of(const ompi_datatype_t& type, Operator op) {
    static_assert(sizeof(long) == sizeof(int64_t) && sizeof(bool) == 1);
    if (!ompi_datatype_is_predefined(&type)) return std::nullopt;
    // A sum of complex numbers is a sum of twice as many real ones.
    const auto if_sum = [&](Number part) { return op == Operator::sum ? std::optional(part) : std::nullopt; };
    switch (type.super.id) {
        case OPAL_DATATYPE_INT1: return Number::int8;
        case OPAL_DATATYPE_BOOL:
        case OPAL_DATATYPE_UINT1: return Number::uint8;
        case OPAL_DATATYPE_INT2: return Number::int16;
        case OPAL_DATATYPE_UINT2: return Number::uint16;
        case OPAL_DATATYPE_INT4: return Number::int32;
        case OPAL_DATATYPE_UINT4: return Number::uint32;
        case OPAL_DATATYPE_LONG:
        case OPAL_DATATYPE_INT8: return Number::int64;
        case OPAL_DATATYPE_UNSIGNED_LONG:
        case OPAL_DATATYPE_UINT8: return Number::uint64;
        case OPAL_DATATYPE_FLOAT4: return Number::float32;
        case OPAL_DATATYPE_FLOAT8: return Number::float64;
        case OPAL_DATATYPE_FLOAT_COMPLEX: return if_sum(Number::float32);
        case OPAL_DATATYPE_DOUBLE_COMPLEX: return if_sum(Number::float64);
        default: return std::nullopt;
    }
}

}  // namespace

Kernel kernel_for(const ompi_op_t& op, const ompi_datatype_t& type) {
    const std::optional<Operator> known = operator_of(op);
    const std::optional<Number> number = known ? number_of(type, *known) : std::nullopt;
    return known && number ? find_kernel(*known, *number) : Kernel{};
}

}  // namespace yuba::mca::coll

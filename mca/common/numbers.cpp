#include "common/numbers.h"

namespace yuba::mca {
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

std::optional<Number> number_of(const ompi_datatype_t& type) {
    static_assert(sizeof(long) == sizeof(int64_t) && sizeof(bool) == 1);
    if (!ompi_datatype_is_predefined(&type)) return std::nullopt;
    // Open MPI describes it as unsigned.
    if (&type == MPI_OFFSET) return Number::int64;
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
        default: return std::nullopt;
    }
}

std::optional<Number> complex_part_of(const ompi_datatype_t& type) {
    if (!ompi_datatype_is_predefined(&type)) return std::nullopt;
    if (type.super.id == OPAL_DATATYPE_FLOAT_COMPLEX) return Number::float32;
    if (type.super.id == OPAL_DATATYPE_DOUBLE_COMPLEX) return Number::float64;
    return std::nullopt;
}

}  // namespace

std::optional<VectorOperation> as_vector_operation(const ompi_op_t& op, const ompi_datatype_t& type) {
    const std::optional<Operator> known = operator_of(op);
    std::optional<Number> number = number_of(type);
    // A sum of complex numbers is a sum of twice as many real ones.
    if (!number && known == Operator::sum) number = complex_part_of(type);
    return known && number ? std::optional(VectorOperation{*known, *number}) : std::nullopt;
}

}  // namespace yuba::mca

#include "osc/arithmetic.h"

#include "common/numbers.h"
#include "common/scalar_kernels.h"
#include "common/stock_operation.h"
#include "osc/failure.h"

namespace yuba::mca::osc {
namespace {

using endpoint::Atomic;
using endpoint::Change;

// Null for a datatype of several kinds of element.
ompi_datatype_t* element_type_of(ompi_datatype_t* type) {
    return ompi_datatype_is_predefined(type) ? type : ompi_datatype_get_single_predefined_type_from_args(type);
}

// MPI_Fetch_and_op leaves this check to the component.
void require_defined(ompi_op_t* op, ompi_datatype_t* element_type) {
    if (element_type == nullptr) throw Failure(MPI_ERR_TYPE, "{} needs elements of one predefined type", op->o_name);
    const int index = ompi_op_ddt_map[element_type->id];
    if (!ompi_op_is_intrinsic(op) || index < 0 || op->o_func.intrinsic.fns[index] == nullptr)
        throw Failure(MPI_ERR_OP, "a window cannot apply {} to {}", op->o_name, element_type->name);
}

std::optional<Atomic> atomic_for(ompi_op_t* op, ompi_datatype_t* element_type) {
    if (op == MPI_NO_OP) return Atomic{.change = Change::none, .number = Number::uint8};
    if (op == MPI_REPLACE) return Atomic{.change = Change::replace, .number = Number::uint8};
    require_defined(op, element_type);
    const std::optional<VectorOperation> known = as_vector_operation(*op, *element_type);
    return known ? std::optional(Atomic{Change::combine, known->number, known->op}) : std::nullopt;
}

Number unsigned_number_of_size(const ompi_datatype_t& type) {
    switch (ompi_datatype_is_predefined(&type) && (type.super.flags & OPAL_DATATYPE_FLAG_NO_GAPS) != 0 ? type.super.size
                                                                                                       : 0) {
        case sizeof(uint8_t): return Number::uint8;
        case sizeof(uint16_t): return Number::uint16;
        case sizeof(uint32_t): return Number::uint32;
        case sizeof(uint64_t): return Number::uint64;
        default: throw Failure(MPI_ERR_TYPE, "MPI_Compare_and_swap needs a predefined integer of up to 8 bytes");
    }
}

}  // namespace

Arithmetic::Arithmetic(ompi_op_t* op, ompi_datatype_t* type)
    : op_(op), element_type_(element_type_of(type)), atomic_(atomic_for(op, element_type_)) {
    if (!atomic_) kernel_ = find_scalar_kernel(op, element_type_);
    if (atomic_ && atomic_->change == Change::combine) kernel_ = find_kernel(atomic_->op, atomic_->number);
}

Arithmetic Arithmetic::compare_and_swap(ompi_datatype_t* type, const void* comparand) {
    Arithmetic arithmetic;
    arithmetic.element_type_ = type;
    arithmetic.atomic_ = {.change = Change::swap_if_equal, .number = unsigned_number_of_size(*type)};
    std::memcpy(arithmetic.comparand_.data(), comparand, type->super.size);
    return arithmetic;
}

void Arithmetic::apply_without_kernel(std::span<std::byte> elements, const std::byte* operands) const {
    if (op_ == MPI_REPLACE) return copy_bytes(elements.data(), operands, elements.size());
    if (atomic_) return atomic_->apply(elements, operands, comparand(), nullptr, /*is_shared=*/false);
    StockOperation(op_, element_type_).combine(elements.data(), operands, elements.data(), elements.size());
}

}  // namespace yuba::mca::osc

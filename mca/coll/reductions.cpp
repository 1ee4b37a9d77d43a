#include "coll/reductions.h"

#include "common/numbers.h"
#include "common/scalar_kernels.h"

namespace yuba::mca::coll {

void KernelFinder::look_up(const ompi_op_t* op, const ompi_datatype_t* type) {
    // A freed handle may come back as another of the user's, but never as a predefined one.
    op_ = op;
    type_ = type;
    builtin_ = {find_scalar_kernel(op, type), schedule::Order::fixed};
    const std::optional<VectorOperation> known = as_vector_operation(*op, *type);
    if (!known) return;
    builtin_ = {find_kernel(known->op, known->number), schedule::Order::any};
    if (known->number != Number::float32 && known->number != Number::float64) return;
    builtin_.order = schedule::Order::fixed;
    if (known->op == Operator::sum) builtin_.exact = &schedule::exact_sum_of(known->number);
}

}  // namespace yuba::mca::coll

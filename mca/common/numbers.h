#pragma once

#include <optional>

#include "base/kernels.h"
#include "common/open_mpi.h"

namespace yuba::mca {

// One of Open MPI's operations on one of its datatypes, in the terms of Yuba's vector kernels.
struct VectorOperation {
    Operator op;
    Number number;
};

std::optional<VectorOperation> as_vector_operation(const ompi_op_t& op, const ompi_datatype_t& type);

}  // namespace yuba::mca

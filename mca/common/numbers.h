#pragma once

#include <optional>

#include "base/kernels.h"
#include "common/open_mpi.h"

// Open MPI's operations and datatypes in the terms of Yuba's kernels. Each result is empty if there is no counterpart.
namespace yuba::mca {

std::optional<Operator> operator_of(const ompi_op_t& op);
std::optional<Number> number_of(const ompi_datatype_t& type);
// What each half of a complex number is.
std::optional<Number> complex_part_of(const ompi_datatype_t& type);

}  // namespace yuba::mca

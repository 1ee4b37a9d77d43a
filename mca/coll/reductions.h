#pragma once

#include "base/kernels.h"
#include "common/open_mpi.h"

namespace yuba::mca::coll {

// `combine` is null unless both the operation and the type are predefined ones that Yuba has a kernel for. MPI demands
// the same of both on all ranks, so all decide alike.
Kernel kernel_for(const ompi_op_t& op, const ompi_datatype_t& type);

}  // namespace yuba::mca::coll

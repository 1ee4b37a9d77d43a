#pragma once

#include "common/open_mpi.h"
#include "schedule/kernels.h"

namespace yuba::mca::coll {

// `combine` is null unless both the operation and the type are predefined ones that Yuba has a kernel for. MPI demands
// the same of both on all ranks, so all decide alike.
schedule::Kernel kernel_for(const ompi_op_t& op, const ompi_datatype_t& type);

}  // namespace yuba::mca::coll

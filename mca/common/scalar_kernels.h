#pragma once

#include "base/kernels.h"
#include "common/open_mpi.h"

namespace yuba::mca {

// For the predefined operations that vectors do not serve: MPI_MINLOC and MPI_MAXLOC on packed pairs, complex products,
// and all on long double. `combine` is null for any other.
Kernel find_scalar_kernel(const ompi_op_t* op, const ompi_datatype_t* type);

}  // namespace yuba::mca

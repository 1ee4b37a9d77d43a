#pragma once

#include "common/open_mpi.h"

namespace yuba::mca::topo {

// MPI_Cart_create. As without reordering, the ranks beyond the grid's size get no communicator.
int create_cartesian(mca_topo_base_module_t* module, ompi_communicator_t* parent, int dimensions, const int* lengths,
                     const int* periods, bool reorder, ompi_communicator_t** created) noexcept;

}  // namespace yuba::mca::topo

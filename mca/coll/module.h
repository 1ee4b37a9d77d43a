#pragma once

#include "common/open_mpi.h"

namespace yuba::mca::coll {

// The module that serves one communicator. Open MPI owns it.
mca_coll_base_module_t* create_module(ompi_communicator_t* communicator);

}  // namespace yuba::mca::coll

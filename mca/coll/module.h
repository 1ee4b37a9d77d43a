#pragma once

#include "base/settings.h"
#include "common/open_mpi.h"

namespace yuba::mca::coll {

// The module that serves one communicator. Open MPI owns it.
mca_coll_base_module_t* create_module(const Settings& settings);

// After the last module.
void close_pool();

}  // namespace yuba::mca::coll

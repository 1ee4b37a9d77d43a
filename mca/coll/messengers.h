#pragma once

#include <memory>

#include "collective/messenger.h"
#include "common/open_mpi.h"

namespace yuba::mca::coll {

// Straight to Yuba's endpoint under pml/yuba, and otherwise through whichever pml runs.
std::unique_ptr<collective::Messenger> make_messenger(ompi_communicator_t* communicator);

// How many tags a messenger has.
int tag_count();

}  // namespace yuba::mca::coll

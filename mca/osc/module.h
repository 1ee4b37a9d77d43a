#pragma once

#include "osc/memory.h"

namespace yuba::mca::osc {

// Gives the handle a Window and the functions that reach it. All ranks must call it. Returns this rank's base.
void* install_module(ompi_win_t* handle, ompi_communicator_t* communicator, const Wish& wish);

}  // namespace yuba::mca::osc

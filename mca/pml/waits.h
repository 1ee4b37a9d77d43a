#pragma once

namespace yuba::mca::pml {

// Open MPI's own MPI_Wait and its kin spin. Between these two calls, ours stand in their place.
void take_over_waits();
void hand_back_waits();

}  // namespace yuba::mca::pml

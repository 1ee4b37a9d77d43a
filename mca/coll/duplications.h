#pragma once

#include "coll/request.h"

// Open MPI runs the agreements of all pending MPI_Comm_idup side by side, and starts each step whenever it gets to it.
// Ranks would thus mistake one agreement's steps for another's, or for the program's collectives. Here the duplicates
// of a communicator take turns, in the order of the program's calls.
namespace yuba::mca::coll {

// For each communicator, of either kind, as it becomes ready for use.
void watch_for_duplicates(ompi_communicator_t* communicator);

// Starts a nonblocking collective: at once, unless it is a step of an agreement whose turn has not come.
void start_in_turn(Request& request);

}  // namespace yuba::mca::coll

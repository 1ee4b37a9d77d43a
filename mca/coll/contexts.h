#pragma once

#include <optional>

#include "common/open_mpi.h"

// What Yuba knows of how Open MPI's ranks agree on the context of a new communicator. In each round they propose a
// number and confirm it, and in the end they activate the communicator. Each step is a nonblocking allreduce of one int
// on the parent, or for an intercommunicator a reduce and a broadcast within each group.
//
// A process lets only the parent with the lowest context start a round, until some agreement has ended: the gate.
namespace yuba::mca::coll {

struct Agreement {
    ompi_communicator_t* parent;
    ompi_communicator_t* child;
    bool is_activating;
};

// The agreement that owns this operand of a collective, if any does. The gate must have been opened before.
std::optional<Agreement> agreement_around(const void* operand);

// A rank that has no context left says so in its proposal, and does not wait for the answer.
inline bool is_out_of_contexts(const void* proposal) {
    return *static_cast<const uint32_t*>(proposal) == mca_pml.pml_max_contextid;
}

// Takes effect in Open MPI's next progress.
void open_gate();

}  // namespace yuba::mca::coll

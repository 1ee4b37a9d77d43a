#pragma once

#include "common/component.h"
#include "endpoint/endpoint.h"
#include "endpoint/shared.h"

// How any component reaches the endpoint of pml/yuba, and the peers that Open MPI's processes are to it.
namespace yuba::mca {

// Null if another pml runs, and once pml/yuba has been finalized.
inline endpoint::Endpoint* pml_endpoint() { return endpoint::shared_endpoint; }

// For pml/yuba: lets other processes find the endpoint.
void publish_address(const link::Address& address);

// Fetches the process's address. Throws an Error if it has published none.
endpoint::Peer& meet(ompi_proc_t& process);

// These two need `pml_endpoint`. The first call for a process asks Open MPI, so it is for the application's threads.
inline endpoint::Peer& peer_of(ompi_proc_t& process) {
    void* known = __atomic_load_n(&process.proc_endpoints[OMPI_PROC_ENDPOINT_TAG_PML], __ATOMIC_ACQUIRE);
    return known != nullptr ? *static_cast<endpoint::Peer*>(known) : meet(process);
}

// On an intercommunicator, the rank is one of the remote group.
inline endpoint::Peer& peer_of(ompi_communicator_t* communicator, int rank) {
    return peer_of(*ompi_comm_peer_lookup(communicator, rank));
}

// The key of a message as pml/yuba sends it. Negative tags belong to the collectives.
inline uint64_t key_of(const ompi_communicator_t* communicator, int tag) {
    return uint64_t{context_of(communicator)} << 32U | static_cast<uint32_t>(tag);
}

}  // namespace yuba::mca

#pragma once

#include "common/open_mpi.h"

namespace yuba::mca::pml {

int iprobe(int source, int tag, ompi_communicator_t* communicator, int* found, ompi_status_public_t* status) noexcept;
int probe(int source, int tag, ompi_communicator_t* communicator, ompi_status_public_t* status) noexcept;
int improbe(int source, int tag, ompi_communicator_t* communicator, int* found, ompi_message_t** message,
            ompi_status_public_t* status) noexcept;
int mprobe(int source, int tag, ompi_communicator_t* communicator, ompi_message_t** message,
           ompi_status_public_t* status) noexcept;

}  // namespace yuba::mca::pml

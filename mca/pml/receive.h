#pragma once

#include "common/open_mpi.h"

namespace yuba::mca::pml {

int recv(void* base, size_t count, ompi_datatype_t* type, int source, int tag, ompi_communicator_t* communicator,
         ompi_status_public_t* status) noexcept;
int irecv(void* base, size_t count, ompi_datatype_t* type, int source, int tag, ompi_communicator_t* communicator,
          ompi_request_t** handle) noexcept;
int irecv_init(void* base, size_t count, ompi_datatype_t* type, int source, int tag, ompi_communicator_t* communicator,
               ompi_request_t** handle) noexcept;

int mrecv(void* base, size_t count, ompi_datatype_t* type, ompi_message_t** message,
          ompi_status_public_t* status) noexcept;
int imrecv(void* base, size_t count, ompi_datatype_t* type, ompi_message_t** message, ompi_request_t** handle) noexcept;

void free_spare_receives();

}  // namespace yuba::mca::pml

#pragma once

#include "common/open_mpi.h"

namespace yuba::mca::pml {

int send(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, mca_pml_base_send_mode_t mode,
         ompi_communicator_t* communicator) noexcept;
int isend(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, mca_pml_base_send_mode_t mode,
          ompi_communicator_t* communicator, ompi_request_t** handle) noexcept;
int isend_init(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, mca_pml_base_send_mode_t mode,
               ompi_communicator_t* communicator, ompi_request_t** handle) noexcept;

void free_spare_sends();

}  // namespace yuba::mca::pml

#pragma once

#include <rdma/fi_rma.h>

namespace yuba::provider {

// An endpoint's calls that read and write remote memory.
extern fi_ops_rma rma_operations;

}  // namespace yuba::provider

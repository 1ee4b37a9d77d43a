#pragma once

#include <rdma/fi_atomic.h>

namespace yuba::provider {

// An endpoint's calls that update remote memory.
extern fi_ops_atomic atomic_operations;

// Serves fi_query_atomic.
int query_atomic(fid_domain* domain, fi_datatype type, fi_op op, fi_atomic_attr* attributes, uint64_t flags);

}  // namespace yuba::provider

#pragma once

#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>

namespace yuba::provider {

// An endpoint's send and receive calls.
extern fi_ops_tagged tagged_operations;
extern fi_ops_msg untagged_operations;

}  // namespace yuba::provider

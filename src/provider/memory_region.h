#pragma once

#include <rdma/fi_domain.h>

namespace yuba::provider {

// Messages need no registered memory, so a region only remembers its key.
extern fi_ops_mr registration_operations;

}  // namespace yuba::provider

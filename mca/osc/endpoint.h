#pragma once

#include "common/engine.h"

namespace yuba::mca::osc {

// The endpoint of pml/yuba. Under another pml, the first window that needs one opens one.
endpoint::Endpoint& window_endpoint();
void close_window_endpoint();

}  // namespace yuba::mca::osc

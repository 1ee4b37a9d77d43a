#pragma once

#include "base/settings.h"
#include "schedule/method.h"

namespace yuba::schedule {

// The forced algorithm if it keeps the order that is needed, and otherwise the one that the cost model finds quickest.
// `bytes` are as for `play`. It looks at nothing that differs between nodes, and only with Order::any do the links'
// speeds affect more than the pieces.
Method choose_method(const Network& network, const Settings& settings, Task task, Order order, size_t bytes);

}  // namespace yuba::schedule

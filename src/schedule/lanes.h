#pragma once

#include "schedule/plan.h"

namespace yuba::schedule {

// Gives each strand a lane for its receives and one for the rest, and adds the waits that keep the meaning of the
// written order. A written `await_transfer` goes to the lane of the step after it.
std::vector<std::vector<Step>> deal_into_lanes(std::vector<Step> written);

}  // namespace yuba::schedule

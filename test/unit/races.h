#pragma once

#include "schedule/plan.h"

namespace yuba::test {

// Throws an Error unless the plan's own waits order every two steps that touch the same byte, if one of them writes it.
// A transfer touches its region until it is awaited. What such a plan computes does not depend on timing.
void refuse_races(const schedule::Plan& plan);

}  // namespace yuba::test

#pragma once

#include "schedule/call.h"
#include "schedule/layout.h"

namespace yuba::schedule {

// A barrier's buffers have one byte each, and its operation is any on bytes.
Plan make_plan(const Layout& layout, const Call& call);

// A plan and its scratch grow with the bytes, so a long call runs in passes. Each is the same collective on a window of
// the vector or of every block, with both buffers moved on by the windows before it. All ranks get the same window.
size_t window_of(const Layout& layout, const Call& call);
// The longest block that passes must cover.
size_t extent_of(const Call& call);
Call pass_of(const Call& call, size_t start, size_t window);

}  // namespace yuba::schedule

#pragma once

#include <optional>

#include "power/channel.h"
#include "power/config.h"

namespace yuba::power {

// Suspends this host when it is idle, and answers calls. Without a key it takes no calls, which suits only a dry run.
[[noreturn]] void serve_as_agent(const Config& config, const std::optional<Key>& key, bool is_head);

}  // namespace yuba::power

#pragma once

#include <string_view>

namespace yuba::cli {

// `yuba relay` hears the job and then the node that the launcher takes it for. Its first line says that it listens,
// the next are the reports of its host, and this is its last.
inline constexpr std::string_view relay_has_finished = "finished";

void serve_as_relay();

}  // namespace yuba::cli

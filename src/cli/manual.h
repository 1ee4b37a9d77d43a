#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace yuba::cli {

// `yuba manual`, with which the build writes the manual pages from the commands of `app` and the table of settings.
std::string fill_in_manual(const std::string& template_file, const CLI::App& app);

}  // namespace yuba::cli

#pragma once

#include <string>

#include "cli/run_statistics.h"

// The JSON of a statistics file, and of `yuba report`.
namespace yuba::cli {

std::string print_statistics(const RunStatistics& statistics);
// Throws an Error that names the file and the cause. Every host and port of the result is in its fabric, if it has one.
RunStatistics read_statistics_file(const std::string& path);

std::string report_as_json(const RunStatistics& statistics);

}  // namespace yuba::cli

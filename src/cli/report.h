#pragma once

#include <string>

namespace yuba::cli {

struct ReportOptions {
    std::string statistics_file;
    std::string picture_file;
    bool json = false;
};

// `yuba report`.
void report_statistics(const ReportOptions& options);

}  // namespace yuba::cli

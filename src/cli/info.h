#pragma once

#include <string>
#include <vector>

namespace yuba::cli {

// What `yuba info` shows.
struct Info {
    struct SettingRow {
        std::string name;
        std::string value;
        std::string origin;
        std::string default_text;
        std::string help;
    };

    std::vector<SettingRow> settings;
    std::vector<std::string> addresses;
    std::vector<std::string> problems;
};

Info gather_info();
std::string as_text(const Info& info);
std::string as_json(const Info& info);

}  // namespace yuba::cli

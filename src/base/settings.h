#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/algorithms.h"

namespace yuba {

struct PortRange {
    uint16_t first = 0;  // 0 leaves the choice to the kernel
    uint16_t last = 0;
};

enum class GateChoice { automatic, doubling, ring, tree };

// The checked values. `setting_table` has the defaults and the meanings.
struct Settings {
    PortRange port_range;
    std::vector<std::string> interfaces;
    std::chrono::seconds peer_timeout{};
    std::chrono::nanoseconds sleep_after{};  // its maximum for never
    bool shared_memory = false;
    size_t local_eager_limit = 0;
    size_t remote_eager_limit = 0;
    GateChoice gates{};
    ForcedAlgorithms algorithms{};
    int virtual_tree_depth = 0;  // 0 leaves it to the cost model
    size_t exact_sum_limit = 0;
    std::chrono::seconds stall_report{};  // 0 for never
    bool verbose = false;
};

struct Setting {
    const char* name;
    const char* default_text;
    const char* help;
    void (*parse)(std::string_view text, Settings& into);  // throws an Error that says what it expects
};

std::span<const Setting> setting_table();

struct SettingValue {
    std::string text;
    std::string origin;  // the variable or parameter that gave it
};
using SettingSource = std::function<std::optional<SettingValue>(const Setting&)>;

// The first that is set of OMPI_MCA_yuba_<name>, FI_YUBA_<NAME> and YUBA_<NAME>.
std::optional<SettingValue> setting_from_environment(const Setting& setting);

// Gives each setting the source's value or else its default. Throws an Error that names a bad value and its origin.
Settings load_settings(const SettingSource& source = setting_from_environment);

// Variables in the environment that are spelt like a setting but name none.
std::vector<std::string> unknown_setting_variables();

}  // namespace yuba

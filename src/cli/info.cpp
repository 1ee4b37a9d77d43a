#include "cli/info.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "base/error.h"
#include "base/settings.h"
#include "cli/given_settings.h"
#include "cli/json.h"
#include "cli/power_setup.h"
#include "cli/selection.h"
#include "endpoint/endpoint.h"

namespace yuba::cli {
namespace {

// Opening an endpoint finds what only trying can, such as a port range that is used up.
std::vector<std::string> addresses_of_trial_endpoint(const Settings& settings) {
    endpoint::Endpoint trial(settings, endpoint::Threading::one_at_a_time);
    std::vector<std::string> addresses;
    for (const host::IpAddress& address : trial.address().ip_addresses()) addresses.push_back(address.text());
    trial.close();
    return addresses;
}

}  // namespace

Info gather_info() {
    const Via via = WITH_COMPONENTS ? Via::pml : Via::provider;
    const SettingSource given = given_settings({}, via);
    Info info;
    for (const Setting& setting : setting_table()) {
        const auto value = given(setting).value_or(SettingValue{setting.default_text, "default"});
        info.settings.push_back({setting.name, value.text, value.origin, setting.default_text, setting.help});
    }

    if (MPI_RELEASE != 0) info.problems = select_yuba(via).problems;
    const auto report = [&](const std::string& problem) {
        if (std::ranges::count(info.problems, problem) == 0) info.problems.push_back(problem);
    };
    std::ranges::for_each(plugin_problems(std::array{messaging_plugin(Via::provider)}), report);
    if (MPI_RELEASE != 0 && access(MPIRUN, X_OK) != 0) {
        report(fmt::format("cannot run {}: {}", MPIRUN, describe_errno(errno)));
    }
    try {
        info.addresses = addresses_of_trial_endpoint(load_settings(given));
        read_power_file("");  // every job does
    } catch (const Error& error) {
        report(error.what());
    }
    return info;
}

std::string as_text(const Info& info) {
    std::string text = fmt::format(
        "Yuba {}\n"
        "mpirun:     {}\n"
        "components: {}\n"
        "provider:   {}\n"
        "addresses:  {}\n\nSettings\n",
        PACKAGE_VERSION, MPI_RELEASE != 0 ? MPIRUN : "none",
        WITH_COMPONENTS ? component_folder().string() : "not built", messaging_plugin(Via::provider).string(),
        info.addresses.empty() ? "none but loopback" : fmt::to_string(fmt::join(info.addresses, " ")));
    for (const Info::SettingRow& row : info.settings) {
        const std::string origin =
            row.origin == "default" ? row.origin : fmt::format("from {}; default {}", row.origin, row.default_text);
        text +=
            fmt::format("  YUBA_{}={} ({})\n      {}\n", boost::to_upper_copy(row.name), row.value, origin, row.help);
    }
    if (info.problems.empty()) return text + "\nNo problems found.\n";
    return text + fmt::format("\nProblems\n  {}\n", fmt::join(info.problems, "\n  "));
}

std::string as_json(const Info& info) {
    Json settings;
    for (const Info::SettingRow& row : info.settings) {
        settings[row.name] = {
            {"value", row.value}, {"origin", row.origin}, {"default", row.default_text}, {"help", row.help}};
    }
    const Json report = {{"version", PACKAGE_VERSION},
                         {"mpirun", MPIRUN},
                         {"components", WITH_COMPONENTS ? component_folder().string() : ""},
                         {"provider", messaging_plugin(Via::provider).string()},
                         {"addresses", info.addresses},
                         {"settings", settings},
                         {"problems", info.problems}};
    return indented(report);
}

}  // namespace yuba::cli

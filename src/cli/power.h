#pragma once

#include <optional>
#include <string>
#include <vector>

// The commands under `yuba power`.
namespace yuba::cli {

struct PowerOptions {
    std::string power_file;
    std::string fabric_file;
    std::vector<std::string> host_lists;
    bool json = false;

    bool dry_run = false;
    std::optional<std::string> idle_time;

    std::optional<double> rate;
    bool waits = false;
    bool rejoins = false;
};

void run_power_agent(const PowerOptions& options);
void show_power_status(const PowerOptions& options);
// These deal with every host that they can, and then throw an Error that names the others.
void wake_hosts(const PowerOptions& options);
void suspend_hosts(const PowerOptions& options);

}  // namespace yuba::cli

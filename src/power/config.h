#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/ip_address.h"
#include "power/clock.h"

namespace yuba::power {

inline constexpr const char* default_config_file = "/etc/yuba/power.toml";
inline constexpr size_t max_config_bytes = size_t{1} << 20;

// The power file, which agents and launchers share. docs/power.md gives the meanings.
struct Config {
    bool enabled = false;
    bool dry_run = false;
    std::vector<std::string> heads;
    std::string fabric_file;
    std::string key_file;
    uint16_t port = 9822;

    std::optional<Duration> idle_time = std::chrono::minutes(15);
    double max_load = 0.25;
    std::vector<std::string> ignored_programs = {"ssh-agent", "gpg-agent"};
    std::string command = "systemctl suspend";
    std::string rejoin_command;
    Duration suspend_timeout = std::chrono::seconds(30);
    Duration hold_timeout = std::chrono::seconds(30);

    double wake_rate = 10;  // hosts a second
    Duration wake_timeout = std::chrono::seconds(90);
    bool wake_spares = false;
    std::optional<host::IpAddress> wake_address;

    [[nodiscard]] bool has_agents() const { return enabled || dry_run; }
};

// The files that it names are taken from the folder of `path`.
Config parse_config(std::string_view text, const std::string& path);

// Takes "90 s", "15min", "1.5 h" and "never".
std::optional<Duration> parse_idle_time(std::string_view text);
double checked_wake_rate(double rate);

}  // namespace yuba::power

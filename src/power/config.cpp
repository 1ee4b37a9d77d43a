#include "power/config.h"

#include <filesystem>
#include <map>

#include "topology/toml_fields.h"

namespace yuba::power {
namespace {

using topology::Fields;
using topology::lower_case;
using topology::trimmed;

Duration parse_duration(std::string_view text) {
    static const std::map<std::string, double> seconds_in = {
        {"ms", 1e-3}, {"s", 1},       {"sec", 1},      {"second", 1}, {"seconds", 1}, {"m", 60},
        {"min", 60},  {"minute", 60}, {"minutes", 60}, {"h", 3600},   {"hour", 3600}, {"hours", 3600}};
    constexpr double seconds_in_a_week = 7 * 24 * 3600;
    double count = 0;
    const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
    const auto unit = seconds_in.find(lower_case(trimmed({end, text.end()})));
    if (end == text.begin() || unit == seconds_in.end())
        throw Error(R"("{}" is not a time such as "90 s", "15 min" or "2 h")", text);
    const double seconds = count * unit->second;
    if (!(seconds >= 1e-3 && seconds <= seconds_in_a_week)) throw Error("{} is not between 1 ms and a week", text);
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

Duration parse_hold_timeout(std::string_view text) {
    const Duration timeout = parse_duration(text);
    if (timeout < std::chrono::seconds(2) || timeout > std::chrono::hours(12))
        throw Error("hold_timeout must be from 2 s to 12 h");
    return timeout;
}

std::string not_empty(std::string_view text) {
    if (text.empty()) throw Error("the text is empty");
    return std::string(text);
}

host::IpAddress parse_wake_address(std::string_view text) {
    const auto address = host::IpAddress::parse(std::string(text));
    if (!address || address->is_v6()) throw Error("\"{}\" is not an IPv4 address", text);
    return *address;
}

uint16_t checked_port(double port) {
    if (!(port >= 1 && port <= UINT16_MAX) || port != static_cast<uint16_t>(port))
        throw Error("port must be a whole number from 1 to 65535");
    return static_cast<uint16_t>(port);
}

double checked_load(double load) {
    if (!(load > 0)) throw Error("max_load must be above 0");
    return load;
}

// Each of these leaves the default alone if the key is absent.
template <typename Value, typename Parse>
void read_text(const Fields& file, std::string_view key, Value& value, const Parse& parse) {
    const toml::node* node = file.find(key);
    if (node == nullptr) return;
    value = topology::blaming(*node, [&] {
        return parse(node->is_number() ? fmt::to_string(node->value_or(0.0)) : file.required_text(key));
    });
}

template <typename Value, typename Check>
void read_number(const Fields& file, std::string_view key, Value& value, const Check& check) {
    const toml::node* node = file.find(key);
    if (node == nullptr) return;
    value = topology::blaming(*node, [&] {
        if (!node->is_number()) throw Error("{} must be a number, without quotes", key);
        return check(node->value_or(0.0));
    });
}

void read_names(const Fields& file, std::string_view key, std::vector<std::string>& names) {
    const toml::node* node = file.find(key);
    if (node == nullptr) return;
    names.clear();
    const auto add = [&](const toml::node& name) {
        if (!name.is_string()) throw Error("{} must be a name in quotes, or a list of them", key);
        names.push_back(not_empty(trimmed(name.as_string()->get())));
    };
    node->is_array() ? file.for_each(key, add) : topology::blaming(*node, [&] { add(*node); });
}

Config read_config_table(const toml::table& table, const std::filesystem::path& folder) {
    const Fields file(table, "a power file",
                      {"enabled", "dry_run", "head", "fabric", "key_file", "port", "idle_time", "max_load",
                       "ignored_programs", "command", "rejoin_command", "suspend_timeout", "hold_timeout", "wake_rate",
                       "wake_timeout", "wake_spares", "wake_address"});
    const auto in_folder = [&](std::string_view name) { return (folder / not_empty(name)).string(); };
    Config config;
    config.enabled = file.flag("enabled");
    config.dry_run = file.flag("dry_run");
    read_names(file, "head", config.heads);
    read_text(file, "fabric", config.fabric_file, in_folder);
    config.key_file = in_folder("power.key");
    read_text(file, "key_file", config.key_file, in_folder);
    read_number(file, "port", config.port, checked_port);

    read_text(file, "idle_time", config.idle_time, parse_idle_time);
    read_number(file, "max_load", config.max_load, checked_load);
    read_names(file, "ignored_programs", config.ignored_programs);
    read_text(file, "command", config.command, not_empty);
    config.rejoin_command = file.text("rejoin_command");
    read_text(file, "suspend_timeout", config.suspend_timeout, parse_duration);
    read_text(file, "hold_timeout", config.hold_timeout, parse_hold_timeout);

    read_number(file, "wake_rate", config.wake_rate, checked_wake_rate);
    read_text(file, "wake_timeout", config.wake_timeout, parse_duration);
    config.wake_spares = file.flag("wake_spares");
    read_text(file, "wake_address", config.wake_address, parse_wake_address);

    if (config.enabled && config.heads.empty()) {
        throw topology::PlacedError(file.required("enabled").source(),
                                    R"(name the host that must never sleep, as in head = "login")");
    }
    return config;
}

}  // namespace

Config parse_config(std::string_view text, const std::string& path) {
    return topology::read_toml(text, path, [&](const toml::table& table) {
        return read_config_table(table, std::filesystem::path(path).parent_path());
    });
}

std::optional<Duration> parse_idle_time(std::string_view text) {
    if (lower_case(text) == "never") return std::nullopt;
    return parse_duration(text);
}

double checked_wake_rate(double rate) {
    if (!(rate >= 0.001 && rate <= 100'000)) throw Error("the rate must be from 0.001 to 100000 hosts a second");
    return rate;
}

}  // namespace yuba::power

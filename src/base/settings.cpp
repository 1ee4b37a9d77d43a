#include "base/settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>

#include "base/error.h"

namespace yuba {
namespace {

constexpr std::array<std::string_view, 3> prefixes = {"OMPI_MCA_yuba_", "FI_YUBA_", "YUBA_"};

std::string variable_name(std::string_view prefix, const Setting& setting) {
    const std::string name = setting.name;
    return std::string(prefix) + (prefix == prefixes[0] ? name : boost::to_upper_copy(name));
}

std::string normalized(std::string_view text) { return boost::to_lower_copy(boost::trim_copy(std::string(text))); }

std::optional<uint64_t> number_within(std::string_view text, uint64_t least, uint64_t most) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || value < least || value > most) return std::nullopt;
    return value;
}

bool parse_switch(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "on" || word == "1" || word == "yes" || word == "true") return true;
    if (word == "off" || word == "0" || word == "no" || word == "false") return false;
    throw Error("on or off");
}

size_t parse_eager_limit(std::string_view text) {
    constexpr size_t kibibyte = 1024;
    constexpr size_t most = 512 * kibibyte;  // half a peer's credit
    std::string word = normalized(text);
    const size_t unit = word.ends_with('k') ? kibibyte : 1;
    if (unit != 1) word.pop_back();
    if (const auto units = number_within(word, 0, most / unit)) return *units * unit;
    throw Error("a number of bytes from 0 to 512K");
}

std::chrono::seconds parse_timeout(std::string_view text) {
    if (const auto seconds = number_within(normalized(text), 2, 86400)) return std::chrono::seconds(*seconds);
    throw Error("a whole number of seconds from 2 to 86400");
}

std::chrono::nanoseconds parse_sleep_after(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "off" || word == "never") return std::chrono::nanoseconds::max();
    if (const auto microseconds = number_within(word, 0, 10'000'000)) return std::chrono::microseconds(*microseconds);
    throw Error("off, or a whole number of microseconds from 0 to 10000000");
}

std::chrono::seconds parse_stall_report(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "off" || word == "never") return {};
    if (const auto seconds = number_within(word, 0, 10'000'000)) return std::chrono::seconds(*seconds);
    throw Error("off, or a whole number of seconds up to 10000000");
}

PortRange parse_port_range(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "any") return {};
    const size_t dash = word.find('-');
    const auto first = number_within(normalized(word.substr(0, dash)), 1, UINT16_MAX);
    const auto last =
        dash == std::string::npos ? first : number_within(normalized(word.substr(dash + 1)), 1, UINT16_MAX);
    if (!first || !last || *first > *last) throw Error("any, or ports from 1 to 65535 as FIRST-LAST");
    return {static_cast<uint16_t>(*first), static_cast<uint16_t>(*last)};
}

std::vector<std::string> parse_interfaces(std::string_view text) {
    std::vector<std::string> names;
    if (normalized(text) == "all") return names;
    boost::split(names, text, boost::is_any_of(", \t"));
    std::erase(names, "");
    if (names.empty()) throw Error("all, or interface names and subnets separated by commas");
    return names;
}

GateChoice parse_gates(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "auto") return GateChoice::automatic;
    if (word == "doubling") return GateChoice::doubling;
    if (word == "ring") return GateChoice::ring;
    if (word == "tree") return GateChoice::tree;
    throw Error("auto, doubling, ring or tree");
}

ForcedAlgorithms parse_algorithms(std::string_view text) { return parse_forced_algorithms(normalized(text)); }

int parse_tree_depth(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "auto") return 0;
    if (const auto depth = number_within(word, 1, 32)) return static_cast<int>(*depth);
    throw Error("auto, or a whole number from 1 to 32");
}

size_t parse_exact_sum_limit(std::string_view text) {
    const std::string word = normalized(text);
    if (word == "all") return SIZE_MAX;
    if (const auto elements = number_within(word, 0, SIZE_MAX)) return *elements;
    throw Error("all, or a whole number of elements");
}

template <auto member, auto parse>
void assign(std::string_view text, Settings& into) {
    into.*member = parse(text);
}

constexpr auto table = std::to_array<Setting>({
    {"port_range", "any", "TCP ports to listen on, as FIRST-LAST; each rank on a host takes one",
     assign<&Settings::port_range, parse_port_range>},
    {"interfaces", "all", "Interfaces or subnets to be reached at, best first, such as eth1,10.0.0.0/8",
     assign<&Settings::interfaces, parse_interfaces>},
    {"peer_timeout", "12", "Seconds after which a host that answers no packet counts as lost",
     assign<&Settings::peer_timeout, parse_timeout>},
    {"sleep_after", "2000", "Microseconds that a blocked rank polls in vain before it sleeps; with off, it never does",
     assign<&Settings::sleep_after, parse_sleep_after>},
    {"shared_memory", "on", "With off, ranks on one host talk over TCP as if each had a host of its own",
     assign<&Settings::shared_memory, parse_switch>},
    {"local_eager_limit", "64K", "Largest message sent inside a host before its receive is posted",
     assign<&Settings::local_eager_limit, parse_eager_limit>},
    {"remote_eager_limit", "512K", "Largest message sent to another host before its receive is posted",
     assign<&Settings::remote_eager_limit, parse_eager_limit>},
    {"gates", "auto", "Algorithm of barriers and allreduces between hosts: auto, doubling, ring or tree",
     assign<&Settings::gates, parse_gates>},
    {"algorithms", "auto", "Algorithms to force between hosts, such as bruck or bcast=ring,allreduce=flood",
     assign<&Settings::algorithms, parse_algorithms>},
    {"virtual_tree_depth", "auto", "Most tiers of chassis beneath the root of the virtual tree",
     assign<&Settings::virtual_tree_depth, parse_tree_depth>},
    {"exact_sum_limit", "8", "Most elements that MPI_SUM adds exactly and rounds once; or all",
     assign<&Settings::exact_sum_limit, parse_exact_sum_limit>},
    {"stall_report", "600", "Seconds in one collective after which a report names the ranks that hold it up, or off",
     assign<&Settings::stall_report, parse_stall_report>},
    {"verbose", "off", "Log each connection, and at the end what each rank did through Yuba",
     assign<&Settings::verbose, parse_switch>},
});

}  // namespace

std::span<const Setting> setting_table() { return table; }

std::optional<SettingValue> setting_from_environment(const Setting& setting) {
    for (const std::string_view prefix : prefixes) {
        std::string variable = variable_name(prefix, setting);
        const char* text = std::getenv(variable.c_str());
        if (text != nullptr && *text != '\0') return SettingValue{text, std::move(variable)};
    }
    return std::nullopt;
}

Settings load_settings(const SettingSource& source) {
    Settings settings;
    for (const Setting& setting : table) {
        const SettingValue value = source(setting).value_or(SettingValue{setting.default_text, "the default"});
        try {
            setting.parse(value.text, settings);
        } catch (const Error& expected) {
            throw Error("{} is \"{}\", but must be {}", value.origin, value.text, expected.what());
        }
    }
    return settings;
}

std::vector<std::string> unknown_setting_variables() {
    std::vector<std::string> unknown;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view assignment = *entry;
        const std::string_view variable = assignment.substr(0, assignment.find('='));
        // A secret, and so no setting: those are listed, and passed on command lines.
        if (variable == "YUBA_KEY") continue;
        for (const std::string_view prefix : prefixes) {
            const auto names_it = [&](const Setting& setting) { return variable == variable_name(prefix, setting); };
            if (variable.starts_with(prefix) && std::ranges::none_of(table, names_it)) unknown.emplace_back(variable);
        }
    }
    return unknown;
}

}  // namespace yuba

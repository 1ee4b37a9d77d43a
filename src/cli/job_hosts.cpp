#include "cli/job_hosts.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <filesystem>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "cli/assignments.h"
#include "cli/files.h"
#include "cli/mpirun_options.h"
#include "host/name.h"

namespace yuba::cli {
namespace {

using Hosts = std::vector<JobHost>;
using Words = std::vector<std::string>;

constexpr size_t most_hosts = 1 << 20;
constexpr size_t largest_hostfile = size_t{256} << 20;

unsigned parse_count(std::string_view text, std::string_view place) {
    unsigned count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc() || end != text.end()) throw Error("{}: \"{}\" is not a number", place, text);
    return count;
}

// One entry for each name, with the slots of all its mentions.
Hosts merged(const Hosts& mentions) {
    Hosts hosts;
    std::unordered_map<std::string, size_t> places;
    for (const JobHost& mention : mentions) {
        const auto [place, is_new] = places.emplace(mention.name, hosts.size());
        if (is_new) {
            hosts.push_back(mention);
        } else {
            std::optional<unsigned>& slots = hosts[place->second].slots;
            slots = slots.value_or(1) + mention.slots.value_or(1);
        }
    }
    return hosts;
}

JobHost host_named(const std::string& word) {
    const size_t at = word.find('@');
    if (at == std::string::npos) return {word, std::nullopt};
    return {word.substr(at + 1), std::nullopt, word.substr(0, at)};
}

Hosts parse_host_list(const std::string& list) {
    Hosts hosts;
    for (const std::string& item : split_list(list, ",")) {
        const size_t colon = item.find(':');
        JobHost& host = hosts.emplace_back(host_named(item.substr(0, colon)));
        const std::string slots = colon == std::string::npos ? "1" : item.substr(colon + 1);
        if (slots != "*" && slots != "auto") host.slots = parse_count(slots, "--host " + list);
    }
    return hosts;
}

struct Line {
    std::string place;
    Words words;
};

std::vector<Line> read_lines(const std::string& path) {
    // Reading a pipe here would leave nothing in it for mpirun.
    if (std::error_code unreadable; !std::filesystem::is_regular_file(path, unreadable)) {
        throw Error("cannot read {}: {}", path, unreadable ? unreadable.message() : "it is not a plain file");
    }
    std::string content = boost::replace_all_copy(read_input_file(path, largest_hostfile), "\r\n", "\n");
    std::ranges::replace(content, '\r', '\n');
    std::istringstream file(content);
    std::vector<Line> lines;
    bool in_comment = false;
    size_t number = 1;
    for (std::string text; std::getline(file, text); ++number) {
        if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
        std::string kept;
        for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
            if (rest.starts_with(in_comment ? "*/" : "/*")) {
                in_comment = !in_comment;
                rest.remove_prefix(1);
            } else if (!in_comment) {
                if (rest.starts_with('#') || (rest.starts_with("//") && (kept.empty() || isspace(kept.back())))) break;
                kept += rest.front();
            }
        }
        Words words = split_list(kept, " \t");
        if (!words.empty()) lines.push_back({fmt::format("{}:{}", path, number), std::move(words)});
    }
    return lines;
}

// Serves rankfiles too, as it does in mpirun.
Hosts read_hostfile(const std::string& path) {
    Hosts hosts;
    Words excluded;
    for (const Line& line : read_lines(path)) {
        Words words;
        for (const std::string& word : line.words) std::ranges::move(split_list(word, "="), std::back_inserter(words));
        if (words.empty()) throw Error("{}: expected the name of a host", line.place);
        if (words[0] == "rank") {
            if (words.size() < 3) throw Error("{}: expected rank N=HOST", line.place);
            hosts.push_back(host_named(words[2]));
            hosts.back().slots = 1;
        } else if (words[0].starts_with('^')) {
            excluded.push_back(host_named(words[0].substr(1)).name);
        } else {
            JobHost& host = hosts.emplace_back(host_named(words[0]));
            for (size_t i = 1; i + 1 < words.size(); i += 2) {
                const std::string& key = words[i];
                if (key == "slots" || key == "cpu" || key == "count")
                    host.slots = parse_count(words[i + 1], line.place);
                if (key == "username" || key == "user-name" || key == "user_name") host.user = words[i + 1];
                if (key == "port") host.ssh_port = std::to_string(parse_count(words[i + 1], line.place));
            }
        }
    }
    std::erase_if(hosts, [&](const JobHost& host) { return std::ranges::count(excluded, host.name) != 0; });
    return merged(hosts);
}

// With those of an application file, each line of which is a program.
std::vector<MpirunOption> all_options(std::span<const std::string> arguments) {
    std::vector<MpirunOption> options = find_mpirun_options(arguments);
    const auto app = std::ranges::find(options, "app", &MpirunOption::name);
    if (app == options.end()) return options;
    Words words;
    for (const Line& line : read_lines(app->values[0])) {
        words.emplace_back(":");
        words.insert(words.end(), line.words.begin(), line.words.end());
    }
    std::ranges::move(find_mpirun_options(words), std::back_inserter(options));
    return options;
}

std::string file_named_by(std::span<const std::string> arguments, std::initializer_list<std::string_view> names,
                          std::initializer_list<std::string_view> parameters) {
    for (const MpirunOption& option : find_mpirun_options(arguments)) {
        if (option.is_one_of(names)) return option.values[0];
    }
    return mca_value(arguments, parameters);
}

// A program's --host narrows its hostfile, which still says how to log in.
Hosts hosts_of_program(std::span<const MpirunOption> options, size_t program) {
    Hosts listed;
    Hosts filed;
    for (const MpirunOption& option : options) {
        if (option.program != program) continue;
        if (option.is_one_of({"H", "host"})) {
            std::ranges::move(parse_host_list(option.values[0]), std::back_inserter(listed));
        } else if (option.is_one_of({"hostfile", "machinefile"})) {
            filed = read_hostfile(option.values[0]);
            if (filed.empty()) throw Error("{} names no host", option.values[0]);
        }
    }
    for (JobHost& host : listed) {
        const auto entry = std::ranges::find(filed, host.name, &JobHost::name);
        if (entry != filed.end()) host = {host.name, host.slots, entry->user, entry->ssh_port};
    }
    return listed.empty() ? filed : merged(listed);
}

// +n2 and +e stand for hosts of an allocation.
bool is_relative(const JobHost& host) { return host.name.starts_with('+'); }

Hosts default_hosts(std::span<const std::string> arguments) {
    if (Hosts allocated = slurm_allocation(); !allocated.empty()) return allocated;
    std::string path = file_named_by(arguments, {"default-hostfile"}, {"orte_default_hostfile"});
    if (path.empty()) {
        path = mpi_configuration_folder() + "/openmpi-default-hostfile";
        if (std::error_code unknown; !std::filesystem::exists(path, unknown)) path = "none";
    }
    Hosts hosts = path == "none" ? Hosts() : read_hostfile(path);
    if (hosts.empty()) hosts.push_back({host::name(), std::nullopt});
    return hosts;
}

// "2(x3),1" gives the first three hosts two slots each, and the next one.
void assign_slurm_slots(Hosts& hosts, std::string_view list) {
    auto host = hosts.begin();
    for (const std::string& item : split_list(list, ",")) {
        const Words numbers = split_list(item, "(x)");
        const unsigned slots = parse_count(numbers.empty() ? item : numbers[0], "SLURM_TASKS_PER_NODE");
        unsigned repeats = numbers.size() > 1 ? parse_count(numbers[1], "SLURM_TASKS_PER_NODE") : 1;
        for (; repeats > 0 && host != hosts.end(); --repeats) (host++)->slots = slots;
    }
}

// Each of the `stems`, followed by each number of "01-03,7".
Words with_numbers(const Words& stems, std::string_view ranges, std::string_view place) {
    Words names;
    for (const std::string& stem : stems) {
        for (const std::string& range : split_list(ranges, ",")) {
            const std::string first = range.substr(0, range.find('-'));
            const uint64_t last = parse_count(range.substr(range.find('-') + 1), place);
            if (last < parse_count(first, place)) throw Error("{}: the range {} runs backwards", place, range);
            for (uint64_t number = parse_count(first, place); number <= last; ++number) {
                if (names.size() == most_hosts) throw Error("{}: more than {} hosts", place, most_hosts);
                names.push_back(fmt::format("{}{:0{}}", stem, number, first.size()));
            }
        }
    }
    return names;
}

}  // namespace

Hosts named_hosts(std::span<const std::string> mpirun_arguments) {
    const std::string rankfile =
        file_named_by(mpirun_arguments, {"rf", "rankfile"}, {"orte_rankfile", "rmaps_rank_file_path"});
    if (!rankfile.empty()) {
        if (Hosts ranked = read_hostfile(rankfile); std::ranges::none_of(ranked, is_relative)) return ranked;
    }
    const std::vector<MpirunOption> options = all_options(mpirun_arguments);
    Hosts hosts;
    for (size_t program = 0; !options.empty() && program <= options.back().program; ++program) {
        // A host that several programs name has the slots that the last gave it.
        const auto earlier = std::ssize(hosts);
        for (const JobHost& host : hosts_of_program(options, program)) {
            const auto known = std::find_if(hosts.begin(), hosts.begin() + earlier,
                                            [&](const JobHost& other) { return other.name == host.name; });
            if (known == hosts.begin() + earlier) {
                hosts.push_back(host);
            } else {
                known->slots = host.slots;
            }
        }
    }
    return std::ranges::any_of(hosts, is_relative) ? Hosts() : hosts;
}

Hosts job_hosts(std::span<const std::string> mpirun_arguments) {
    const Hosts named = named_hosts(mpirun_arguments);
    return named.empty() ? default_hosts(mpirun_arguments) : named;
}

Hosts slurm_allocation() {
    if (variable_or("SLURM_JOB_ID", variable_or("SLURM_JOBID", "")).empty()) return {};
    Hosts hosts;
    for (std::string& name : expand_slurm_hosts(variable_or("SLURM_JOB_NODELIST", variable_or("SLURM_NODELIST", "")))) {
        hosts.push_back({std::move(name), std::nullopt});
    }
    assign_slurm_slots(hosts, variable_or("SLURM_TASKS_PER_NODE", ""));
    return hosts;
}

Words expand_slurm_hosts(std::string_view list) {
    const std::string place = fmt::format("the host list {}", list);
    Words names;
    while (!list.empty()) {
        Words stems = {""};
        while (!list.empty() && list.front() != ',') {
            const bool is_range = list.front() == '[';
            const size_t end = is_range ? list.find(']') : std::min(list.find_first_of("[,"), list.size());
            if (end == std::string_view::npos) throw Error("{}: a bracket is not closed", place);
            if (is_range) {
                stems = with_numbers(stems, list.substr(1, end - 1), place);
            } else {
                for (std::string& stem : stems) stem += list.substr(0, end);
            }
            list.remove_prefix(is_range ? end + 1 : end);
        }
        std::ranges::copy_if(stems, std::back_inserter(names), [](const std::string& name) { return !name.empty(); });
        if (!list.empty()) list.remove_prefix(1);
    }
    return names;
}

bool is_this_host(const std::string& name) {
    if (const auto address = host::IpAddress::parse(name)) return host::is_own_address(*address);
    return name == "localhost" || host::is_same_name(name, host::name());
}

Hosts with_this_host_once(Hosts hosts) {
    bool is_known = false;
    std::erase_if(hosts, [&](const JobHost& host) { return is_this_host(host.name) && std::exchange(is_known, true); });
    return hosts;
}

}  // namespace yuba::cli

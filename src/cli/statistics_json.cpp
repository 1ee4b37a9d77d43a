#include "cli/statistics_json.h"

#include "base/error.h"
#include "cli/files.h"
#include "cli/json.h"
#include "topology/fabric_file.h"

namespace yuba::cli {
namespace {

using topology::Fabric;

constexpr std::string_view format_name = "yuba-statistics";
constexpr int format_version = 1;
constexpr size_t largest_file = size_t{64} << 20;
constexpr int deepest_nesting = 16;

Json with_traffic(Json entry, const job::Traffic& traffic) {
    entry["bytes"] = traffic.bytes;
    entry["relayed_bytes"] = traffic.relayed_bytes;
    entry["retries"] = traffic.retries;
    entry["failovers"] = traffic.failovers;
    return entry;
}

Json host_entry(const HostStatistics& host) {
    return {{"name", host.name},
            {"complete", host.is_complete},
            {"peak_buffered_bytes", host.traffic.peak_buffered_bytes},
            {"counters", host.counters}};
}

Json run_entry(const RunStatistics& statistics) {
    Json events = Json::array();
    for (const auto& [seconds, text] : statistics.events) events.push_back({{"seconds", seconds}, {"text", text}});
    return {{"seconds", statistics.seconds}, {"succeeded", statistics.succeeded}, {"events", events}};
}

uint64_t count_at(const Json& entry, const std::string& key) {
    if (!entry.at(key).is_number_unsigned()) throw Error("\"{}\" must be a count, not {}", key, entry[key].dump());
    return entry[key];
}

job::Traffic read_traffic(const Json& entry) {
    return {count_at(entry, "bytes"), count_at(entry, "relayed_bytes"), count_at(entry, "retries"),
            count_at(entry, "failovers")};
}

HostStatistics read_host(const Json& entry, const std::optional<Fabric>& fabric) {
    HostStatistics host{entry.at("name"), entry.at("complete")};
    try {
        const auto node = fabric ? fabric->find_host(host.name) : std::nullopt;
        if (fabric && !node) throw Error("it is not in the fabric");
        host.traffic.peak_buffered_bytes = count_at(entry, "peak_buffered_bytes");
        host.traffic.elsewhere = read_traffic(entry.at("elsewhere"));
        for (const auto& counter : entry.at("counters").items()) {
            host.counters[counter.key()] = count_at(entry["counters"], counter.key());
        }
        for (const Json& port : entry.at("ports")) {
            const uint64_t number = count_at(port, "port");
            if (!fabric || !node || number >= fabric->port_count(*node)) throw Error("it has no port {}", number);
            host.traffic.ports[number] = read_traffic(port);
        }
    } catch (const std::exception& error) {
        throw Error("host {}: {}", host.name, error.what());
    }
    return host;
}

RunStatistics read_statistics(const Json& file) {
    if (!file.is_object() || file.value("format", Json()) != std::string(format_name)) {
        throw Error("this is not a file of yuba run --stats");
    }
    if (file.at("version") != format_version) {
        throw Error("its format has version {}, and this Yuba reads version {}", file["version"].dump(),
                    format_version);
    }
    RunStatistics statistics{file.at("seconds"), file.at("succeeded"), std::nullopt, {}, {}};
    if (file.contains("fabric"))
        statistics.fabric = topology::parse_fabric(file["fabric"].get<std::string>(), "fabric");
    for (const Json& host : file.at("hosts")) statistics.hosts.push_back(read_host(host, statistics.fabric));
    for (const Json& event : file.at("events")) statistics.events.push_back({event.at("seconds"), event.at("text")});
    return statistics;
}

// Less the library's own label, such as "[json.exception.parse_error.101] ".
std::string without_label(std::string text) {
    const size_t start = text.find("[json.exception");
    return start == std::string::npos ? text : text.erase(start, text.find("] ", start) + 2 - start);
}

}  // namespace

std::string print_statistics(const RunStatistics& statistics) {
    Json file = {{"format", format_name}, {"version", format_version}};
    file.update(run_entry(statistics));
    file["hosts"] = Json::array();
    for (const HostStatistics& host : statistics.hosts) {
        Json entry = host_entry(host);
        entry["ports"] = Json::array();
        for (const auto& [port, traffic] : host.traffic.ports) {
            entry["ports"].push_back(with_traffic({{"port", port}}, traffic));
        }
        entry["elsewhere"] = with_traffic(Json::object(), host.traffic.elsewhere);
        file["hosts"].push_back(entry);
    }
    if (statistics.fabric) file["fabric"] = topology::print_fabric(*statistics.fabric);
    return indented(file);
}

RunStatistics read_statistics_file(const std::string& path) {
    const std::string text = read_input_file(path, largest_file);
    try {
        return read_statistics(Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
            if (depth > deepest_nesting) throw Error("it is nested more than {} deep", deepest_nesting);
            return true;
        }));
    } catch (const std::exception& error) {
        throw Error("{}: {}", path, without_label(error.what()));
    }
}

std::string report_as_json(const RunStatistics& statistics) {
    const Totals totals = totals_of(statistics);
    Json report = run_entry(statistics);
    report["total"] = with_traffic(Json::object(), totals.traffic);
    report["links"] = Json::array();
    for (const LinkTraffic& link : list_links(statistics)) {
        const auto if_on_fabric = [&](const std::string& text) { return link.port ? Json(text) : Json(); };
        report["links"].push_back(with_traffic(
            {{"from", link.host}, {"interface", if_on_fabric(link.interface)}, {"to", if_on_fabric(link.to)}},
            link.traffic));
    }
    report["hosts"] = Json::array();
    for (const HostStatistics& host : statistics.hosts) report["hosts"].push_back(host_entry(host));
    report["algorithms"] = totals.algorithms;
    report["counters"] = totals.counters;
    return indented(report);
}

}  // namespace yuba::cli

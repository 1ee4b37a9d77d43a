#include "cli/run_statistics.h"

#include <algorithm>

namespace yuba::cli {

void add_counters(Counters& sum, const Counters& more) {
    for (const auto& [name, value] : more) sum[name] += value;
}

void HostStatistics::add(const job::Statistics& more) {
    for (const auto& [port, sent] : more.ports) traffic.ports[port] += sent;
    traffic.elsewhere += more.elsewhere;
    traffic.peak_buffered_bytes = std::max(traffic.peak_buffered_bytes, more.peak_buffered_bytes);
}

std::vector<LinkTraffic> list_links(const RunStatistics& statistics) {
    std::vector<LinkTraffic> links;
    for (const HostStatistics& host : statistics.hosts) {
        for (const auto& [number, traffic] : host.traffic.ports) {
            if (!statistics.fabric) break;
            const topology::Fabric& fabric = *statistics.fabric;
            const topology::Port port{fabric.parse_node(host.name), number};
            const topology::Link link = fabric.link(port);
            links.push_back({host.name, port, fabric.port_text(port),
                             link.is_switch() ? fabric.switch_name(link.switch_id) : fabric.host_name(link.peer.node),
                             traffic});
        }
        links.push_back({host.name, std::nullopt, "", "", host.traffic.elsewhere});
    }
    std::erase_if(links, [](const LinkTraffic& link) { return link.traffic == job::Traffic(); });
    return links;
}

Totals totals_of(const RunStatistics& statistics) {
    constexpr std::string_view algorithm_suffix = "_gates";
    Totals totals;
    for (const LinkTraffic& link : list_links(statistics)) totals.traffic += link.traffic;
    for (const HostStatistics& host : statistics.hosts) {
        for (const auto& [name, value] : host.counters) {
            if (!name.ends_with(algorithm_suffix)) {
                totals.counters[name] += value;
            } else if (value != 0) {
                totals.algorithms[name.substr(0, name.size() - algorithm_suffix.size())] += value;
            }
        }
    }
    return totals;
}

}  // namespace yuba::cli

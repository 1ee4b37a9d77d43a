#include "cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "cli/files.h"
#include "cli/output.h"
#include "cli/statistics_json.h"
#include "topology/drawing.h"

namespace yuba::cli {
namespace {

using topology::Fabric;
using topology::Port;

std::string bytes_text(uint64_t bytes) {
    constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) return fmt::format("{} B", bytes);
    size_t unit = 0;
    double amount = static_cast<double>(bytes) / 1024;
    for (; amount >= 1024; amount /= 1024) ++unit;
    return fmt::format("{:.1f} {}", amount, units[unit]);
}

Row with_figures(Row row, const job::Traffic& traffic) {
    row.insert(row.end(), {bytes_text(traffic.bytes), bytes_text(traffic.relayed_bytes),
                           std::to_string(traffic.retries), std::to_string(traffic.failovers)});
    return row;
}

std::string counter_section(std::string_view heading, const Counters& counters) {
    std::vector<Row> rows;
    for (const auto& [name, value] : counters) {
        if (value != 0) rows.push_back({name, std::to_string(value)});
    }
    return rows.empty() ? "" : fmt::format("\n{}\n{}", heading, table(rows, 1));
}

std::string as_text(const RunStatistics& statistics) {
    const Totals totals = totals_of(statistics);
    std::string text =
        fmt::format("The job {} after {:.1f} s.\n", statistics.succeeded ? "finished" : "failed", statistics.seconds);
    if (!statistics.succeeded) text += "Ranks that did not reach MPI_Finalize are not counted.\n";
    std::vector<Row> relays = {{"host", "most held"}};
    for (const HostStatistics& host : statistics.hosts) {
        if (!host.is_complete)
            text += fmt::format("The figures of {} are missing: it had no relay at the end.\n", host.name);
        const uint64_t peak = host.traffic.peak_buffered_bytes;
        if (peak != 0) relays.push_back({host.name, bytes_text(peak)});
    }

    std::vector<Row> links = {{"from", "interface", "to", "sent", "relayed", "retries", "failovers"}};
    const std::string elsewhere = statistics.fabric ? "management network" : "other hosts";
    for (const LinkTraffic& link : list_links(statistics)) {
        links.push_back(with_figures({link.host, link.interface, link.port ? link.to : elsewhere}, link.traffic));
    }
    links.push_back(with_figures({"all", "", ""}, totals.traffic));
    text += "\nLinks\n" + table(links, 3);
    if (relays.size() > 1) text += "\nRelays\n" + table(relays, 1);
    text += counter_section("Algorithms between hosts (runs, summed over the hosts)", totals.algorithms);
    text += counter_section("Counters (summed over the ranks)", totals.counters);
    if (!statistics.events.empty()) text += "\nEvents\n";
    for (const auto& [seconds, what] : statistics.events) text += fmt::format("  {:7.2f} s  {}\n", seconds, what);
    // The file may come from elsewhere, and must not steer the terminal.
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' ' && byte != '\n'; }, '?');
    return text;
}

class Picture {
public:
    Picture(const RunStatistics& statistics, const Fabric& fabric) : statistics_(statistics), fabric_(fabric) {
        for (const LinkTraffic& link : list_links(statistics)) {
            if (!link.port) continue;
            const topology::Link joined = fabric.link(*link.port);
            job::Traffic& both_ways = links_[joined.is_cable() ? std::min(*link.port, joined.peer) : *link.port];
            both_ways += link.traffic;
            busiest_ = std::max(busiest_, both_ways.bytes);
            nodes_[link.port->node] += link.traffic;
        }
    }

    [[nodiscard]] std::string draw() const {
        return topology::draw_fabric(
            fabric_,
            {fmt::format("{} sent in {:.1f} s", bytes_text(totals_of(statistics_).traffic.bytes), statistics_.seconds),
             [this](topology::NodeId node) { return node_style(node); },
             [this](Port port) { return link_style(port); },
             {{fmt::format("own traffic (widest: {})", bytes_text(busiest_)), direct_colour},
              {"mostly relayed", relayed_colour},
              {"failed, or began a path that failed", failed_colour, true, true},
              {"idle", topology::LinkStyle().colour},
              {"host that relayed", relay_colour, false}}});
    }

private:
    static constexpr const char* direct_colour = "#1f77b4";
    static constexpr const char* relayed_colour = "#e69f00";
    static constexpr const char* failed_colour = "#d62728";
    static constexpr const char* relay_colour = "#fdebc8";

    static std::string describe(const job::Traffic& traffic) {
        return fmt::format("{} sent, {} of it relayed, {} retries, {} failovers", bytes_text(traffic.bytes),
                           bytes_text(traffic.relayed_bytes), traffic.retries, traffic.failovers);
    }

    [[nodiscard]] topology::NodeStyle node_style(topology::NodeId node) const {
        const job::Traffic traffic = nodes_.contains(node) ? nodes_.at(node) : job::Traffic();
        return {traffic.relayed_bytes != 0 ? relay_colour : "white", "", describe(traffic), !fabric_.works(node, {})};
    }

    [[nodiscard]] topology::LinkStyle link_style(Port port) const {
        const job::Traffic traffic = links_.contains(port) ? links_.at(port) : job::Traffic();
        topology::LinkStyle style{.tooltip = describe(traffic)};
        if (traffic.bytes != 0) {
            style.colour = traffic.relayed_bytes > traffic.bytes / 4 * 3 ? relayed_colour : direct_colour;
            style.width = 1.2 + 6.8 * static_cast<double>(traffic.bytes) / static_cast<double>(busiest_);
        }
        style.dashed = traffic.failovers != 0 || !fabric_.works(port, {});
        if (style.dashed) style.colour = failed_colour;
        return style;
    }

    const RunStatistics& statistics_;
    const Fabric& fabric_;
    std::map<Port, job::Traffic> links_;
    std::map<topology::NodeId, job::Traffic> nodes_;
    uint64_t busiest_ = 0;
};

// A job without a fabric is drawn as hosts on one switch.
RunStatistics on_one_switch(RunStatistics statistics) {
    topology::FabricBuilder builder;
    const topology::SwitchId network = builder.add_switch("network");
    for (HostStatistics& host : statistics.hosts) {
        builder.plug(network, {builder.add_host(host.name)});
        host.traffic.ports = {{0, std::exchange(host.traffic.elsewhere, {})}};
    }
    statistics.fabric = std::move(builder).build();
    return statistics;
}

std::string as_picture(const RunStatistics& statistics) {
    return statistics.fabric ? Picture(statistics, *statistics.fabric).draw() : as_picture(on_one_switch(statistics));
}

}  // namespace

void report_statistics(const ReportOptions& options) {
    const RunStatistics statistics = read_statistics_file(options.statistics_file);
    if (!options.picture_file.empty()) write_output_file(options.picture_file, as_picture(statistics));
    print(options.json ? report_as_json(statistics) : as_text(statistics));
}

}  // namespace yuba::cli

// `yuba check`.
#include <fmt/format.h>

#include "cli/json.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "topology/check.h"

namespace yuba::cli {
namespace {

using topology::CheckResult;
using topology::Fabric;
using topology::NodeId;
using topology::Router;

std::span<const std::vector<NodeId>> cut_off_parts(const CheckResult& result) {
    return std::span(result.parts).subspan(result.parts.empty() ? 0 : 1);
}

Json check_json(const Fabric& fabric, const CheckResult& result) {
    const auto coverage = [](const CheckResult::Coverage& covered) -> Json {
        return {{"pairs", covered.pairs},
                {"exhaustive", covered.is_complete},
                {"paths", covered.paths},
                {"longest", covered.longest},
                {"networks", covered.networks}};
    };
    Json cycle = Json::array();
    for (const auto& [port, network] : result.cycle) {
        cycle.push_back(
            {{"node", node_json(fabric, port.node)}, {"port", fabric.port_text(port)}, {"network", network}});
    }
    Json cut_off = Json::array();
    for (const std::vector<NodeId>& part : cut_off_parts(result)) {
        cut_off.push_back(Json::array());
        for (const NodeId node : part) cut_off.back().push_back(node_json(fabric, node));
    }
    return {{"deadlock_free", result.deadlock_free},
            {"nodes", fabric.size()},
            {"routes", coverage(result.routes)},
            {"striping", coverage(result.stripes)},
            {"channels", result.channels},
            {"dependencies", result.dependencies},
            {"cycle", cycle},
            {"turns", result.turns},
            {"every_turn_rises", result.every_turn_rises},
            {"cut_off", cut_off},
            {"pairs_without_route", result.pairs_without_route}};
}

std::string check_text(const Fabric& fabric, const CheckResult& result) {
    const auto coverage = [](const CheckResult::Coverage& covered) {
        return fmt::format("{} for {} {}; up to {} and {}", counted(covered.paths, "path"),
                           covered.is_complete ? "all" : "a sample of", counted(covered.pairs, "pair"),
                           counted(covered.longest, "hop"), counted(covered.networks, "virtual network"));
    };
    size_t working = 0;
    for (const std::vector<NodeId>& part : result.parts) working += part.size();
    std::string text = fmt::format(
        "Nodes:         {} of {} work\n"
        "Routes:        {}\n"
        "Striping:      {}\n"
        "Dependencies:  {} among {}, with {} cycle\n"
        "Turns:         {}; {} raises the order of the channels\n",
        working, fabric.size(), coverage(result.routes), coverage(result.stripes), result.dependencies,
        counted(result.channels, "channel"), result.cycle.empty() ? "no" : "a", result.turns,
        result.every_turn_rises ? "each" : "not each");
    for (const std::vector<NodeId>& part : cut_off_parts(result)) {
        text += "Cut off:      ";
        for (const NodeId node : part) text += ' ' + fabric.node_text(node);
        text += '\n';
    }
    if (result.deadlock_free) return text + "\nFree of deadlock.\n";
    if (result.cycle.empty()) return text;

    std::vector<Row> rows = {{"from", "leaves by", "network"}};
    for (const auto& [port, network] : result.cycle) {
        rows.push_back({fabric.node_text(port.node), fabric.port_text(port), std::to_string(network)});
    }
    return text + "\nEach of these channels can wait for the next, and the last for the first:\n" + table(rows);
}

std::string check_problem(const CheckResult& result) {
    if (!result.cycle.empty()) return "the routes can deadlock";
    if (!result.deadlock_free) return "the sample has no cycle, but freedom from deadlock is not proved";
    if (result.parts.empty()) return "no node works";
    if (result.parts.size() > 1) return fmt::format("the fabric is in {} parts", result.parts.size());
    if (result.pairs_without_route == 0) return "";
    return fmt::format("{} would need more than {} virtual networks", counted(result.pairs_without_route, "route"),
                       topology::max_networks);
}

}  // namespace

Answer answer(const CheckOptions& options) {
    const Fabric fabric = options.fabric();
    const CheckResult result = check(Router(fabric), options.faults(fabric), options.virtual_channels);
    return {options.json ? on_one_line(check_json(fabric, result)) : check_text(fabric, result), check_problem(result)};
}

}  // namespace yuba::cli

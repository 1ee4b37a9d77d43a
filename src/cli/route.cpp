// `yuba route`.
#include <fmt/format.h>

#include "cli/json.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "topology/check.h"

namespace yuba::cli {
namespace {

using topology::Fabric;
using topology::Faults;
using topology::Hop;
using topology::NodeId;
using topology::Path;
using topology::Port;
using topology::Router;

std::string switch_at(const Fabric& fabric, Port port) {
    const topology::Link link = fabric.link(port);
    return link.is_switch() ? fabric.switch_name(link.switch_id) : "";
}

Json paths_json(const Fabric& fabric, NodeId from, const std::vector<Path>& paths) {
    Json report = {{"paths", Json::array()}, {"hops", Json::array()}};
    for (const Path& path : paths) {
        Json nodes = Json::array({node_json(fabric, from)});
        Json hops = Json::array();
        NodeId node = from;
        for (const Hop& hop : path) {
            const Port out{node, hop.leaves_by};
            nodes.push_back(node_json(fabric, hop.node));
            hops.push_back({{"from", fabric.host_name(node)},
                            {"leaves_by", fabric.port_text(out)},
                            {"to", fabric.host_name(hop.node)},
                            {"arrives_by", fabric.port_text({hop.node, hop.arrives_by})},
                            {"network", hop.network}});
            if (fabric.link(out).is_switch()) hops.back()["switch"] = switch_at(fabric, out);
            node = hop.node;
        }
        report["paths"].push_back(std::move(nodes));
        report["hops"].push_back(std::move(hops));
    }
    return report;
}

std::string paths_text(const Fabric& fabric, NodeId from, const std::vector<Path>& paths) {
    std::string text;
    for (size_t number = 0; number < paths.size(); number++) {
        std::vector<Row> rows = {{"from", "leaves by", "over", "to", "arrives by", "network"}};
        NodeId node = from;
        for (const Hop& hop : paths[number]) {
            const Port out{node, hop.leaves_by};
            rows.push_back({fabric.node_text(node), fabric.port_text(out),
                            fabric.link(out).is_cable() ? "cable" : "switch " + switch_at(fabric, out),
                            fabric.node_text(hop.node), fabric.port_text({hop.node, hop.arrives_by}),
                            std::to_string(hop.network)});
            node = hop.node;
        }
        text += fmt::format("{}Path {} of {}: {}\n", number == 0 ? "" : "\n", number + 1, paths.size(),
                            counted(paths[number].size(), "hop"));
        if (rows.size() > 1) text += table(rows);
    }
    return text;
}

std::string why_no_route(const Router& router, const Faults& faults, NodeId from, NodeId to) {
    const Fabric& fabric = router.fabric();
    for (const NodeId end : {from, to}) {
        if (!fabric.has_host(end)) return fmt::format("there is no host at {}", fabric.node_text(end));
        if (!fabric.works(end, faults)) return fmt::format("{} has failed", fabric.node_text(end));
    }
    for (const std::vector<NodeId>& part : connected_parts(router, faults)) {
        if (std::ranges::binary_search(part, from) && std::ranges::binary_search(part, to)) {
            return fmt::format("every way needs more than {} virtual networks", topology::max_networks);
        }
    }
    return "they are cut off from each other";
}

}  // namespace

Answer answer(const RouteOptions& options) {
    const Fabric fabric = options.fabric();
    const Faults faults = options.faults(fabric);
    const NodeId from = node_option(fabric, "--from", options.from);
    const NodeId to = node_option(fabric, "--to", options.to);
    const Router router(fabric);
    std::vector<Path> paths =
        options.disjoint ? router.disjoint_paths(from, to, faults) : router.all_routes(from, to, faults);
    if (!options.all && !options.disjoint && !paths.empty()) paths.resize(1);

    Answer result{options.json ? on_one_line(paths_json(fabric, from, paths)) : paths_text(fabric, from, paths)};
    if (paths.empty()) {
        result.problem = fmt::format("no route from {} to {}: {}", fabric.node_text(from), fabric.node_text(to),
                                     why_no_route(router, faults, from, to));
    }
    return result;
}

}  // namespace yuba::cli

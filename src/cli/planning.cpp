#include "cli/planning.h"

#include <fmt/format.h>
#include <deque>

#include "base/error.h"
#include "cli/json.h"
#include "schedule/prediction.h"
#include "topology/check.h"

namespace yuba::cli {
namespace {

using schedule::Pattern;
using topology::CheckResult;
using topology::Estimate;
using topology::Fabric;
using topology::Faults;
using topology::Hop;
using topology::NodeId;
using topology::Path;
using topology::Port;
using topology::Router;

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// The first row holds the headings.
std::string table(const std::vector<std::vector<std::string>>& rows) {
    std::vector<size_t> widths(rows.front().size());
    for (const auto& row : rows) {
        for (size_t column = 0; column < row.size(); column++)
            widths[column] = std::max(widths[column], row[column].size());
    }
    std::string text;
    for (const auto& row : rows) {
        for (size_t column = 0; column < row.size(); column++)
            text += fmt::format("  {:{}}", row[column], widths[column]);
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

// Routes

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
        std::vector<std::vector<std::string>> rows = {{"from", "leaves by", "over", "to", "arrives by", "network"}};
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

// Checks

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

    std::vector<std::vector<std::string>> rows = {{"from", "leaves by", "network"}};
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

// Predictions

struct Scenario {
    bool has_faults;
    bool is_placed;
    topology::VirtualTorus ranks;
};

struct Prediction {
    std::string_view pattern;
    const Scenario* scenario;
    std::optional<Algorithm> algorithm;
    Estimate estimate;
};

std::vector<Scenario> scenarios_of(const PredictOptions& options, const Router& router, const Faults& faults) {
    const Fabric& fabric = router.fabric();
    std::vector<Scenario> scenarios;
    for (const bool has_faults : {false, true}) {
        if (has_faults && faults == fabric.known_faults()) break;
        const Faults& present = has_faults ? faults : fabric.known_faults();
        topology::VirtualTorus placed =
            options.job_shape.empty()
                ? largest_torus(fabric, present,
                                options.dimensions != 0 ? options.dimensions : usual_dimensions(fabric))
                : place_grid(fabric, present, topology::Grid::parse(options.job_shape));
        scenarios.push_back({has_faults, false, schedule::in_listed_order(router, present, placed.grid)});
        scenarios.push_back({has_faults, true, std::move(placed)});
    }
    return scenarios;
}

std::string link_text(const Fabric& fabric, const topology::LinkLoad& load) {
    const std::string near = fabric.node_text(load.port.node);
    const topology::Link link = fabric.link(load.port);
    if (link.is_cable()) return fmt::format("{} > {}", near, fabric.node_text(link.peer.node));
    const std::string hub = fabric.switch_name(link.switch_id);
    return load.is_inward ? fmt::format("{} > {}", hub, near) : fmt::format("{} > {}", near, hub);
}

// With three figures, in the largest of the `units` that leaves at least 1.
std::string scaled(double value, double step, std::span<const char* const> units) {
    for (; units.size() > 1 && value >= step; units = units.subspan(1)) value /= step;
    return fmt::format(fmt::runtime(value < 100 ? "{:.3g} {}" : "{:.0f} {}"), value, units[0]);
}

std::string size_text(uint64_t bytes) {
    return scaled(static_cast<double>(bytes), 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

Json prediction_json(const Fabric& fabric, const Prediction& prediction) {
    const auto& [pattern, scenario, algorithm, estimate] = prediction;
    Json busiest;
    if (const std::optional<topology::LinkLoad>& load = estimate.busiest) {
        busiest = {{"node", node_json(fabric, load->port.node)},
                   {"port", fabric.port_text(load->port)},
                   {"inward", load->is_inward},
                   {"bytes", load->bytes},
                   {"seconds", load->seconds}};
    }
    return {{"pattern", pattern},
            {"faults", scenario->has_faults},
            {"placed", scenario->is_placed},
            {"extent", scenario->ranks.grid.extent()},
            {"algorithm", algorithm ? Json(name_of(*algorithm)) : Json()},
            {"rounds", estimate.rounds},
            {"messages", estimate.messages},
            {"mean_hops", estimate.mean_hops()},
            {"max_hops", estimate.longest_path},
            {"busiest_link", busiest},
            {"seconds", estimate.seconds}};
}

std::vector<std::string> prediction_row(const Fabric& fabric, const Prediction& prediction) {
    const auto& [pattern, scenario, algorithm, estimate] = prediction;
    return {std::string(pattern),
            scenario->has_faults ? "with" : "none",
            scenario->is_placed ? "placed" : "listed",
            scenario->ranks.grid.text(),
            fmt::format("{:.2f}", estimate.mean_hops()),
            std::to_string(estimate.longest_path),
            estimate.busiest ? link_text(fabric, *estimate.busiest) : "-",
            size_text(estimate.busiest ? estimate.busiest->bytes : 0),
            scaled(estimate.seconds * 1e6, 1000, std::array{"us", "ms", "s"}),
            std::string(algorithm ? name_of(*algorithm) : "-")};
}

Answer predictions_answer(const PredictOptions& options, const Fabric& fabric, std::span<const Prediction> predictions,
                          const std::vector<std::string>& left_out) {
    if (options.json) {
        Json rows = Json::array();
        for (const Prediction& prediction : predictions) rows.push_back(prediction_json(fabric, prediction));
        return {dump({{"bytes", options.bytes}, {"predictions", rows}, {"left_out", left_out}})};
    }
    std::vector<std::vector<std::string>> rows = {
        {"pattern", "faults", "order", "ranks", "mean hops", "most", "busiest link", "carries", "time", "algorithm"}};
    for (const Prediction& prediction : predictions) rows.push_back(prediction_row(fabric, prediction));
    std::string text =
        fmt::format("One rank a node, and messages or vectors of {}:\n{}", size_text(options.bytes), table(rows));
    for (const std::string& reason : left_out) text += fmt::format("Left out: {}.\n", reason);
    return {text};
}

Pattern pattern_called(std::string_view name) {
    return static_cast<Pattern>(std::ranges::find(schedule::pattern_names, name) - schedule::pattern_names.begin());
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

    Answer result{options.json ? dump(paths_json(fabric, from, paths)) : paths_text(fabric, from, paths)};
    if (paths.empty()) {
        result.problem = fmt::format("no route from {} to {}: {}", fabric.node_text(from), fabric.node_text(to),
                                     why_no_route(router, faults, from, to));
    }
    return result;
}

Answer answer(const CheckOptions& options) {
    const Fabric fabric = options.fabric();
    const CheckResult result = check(Router(fabric), options.faults(fabric), options.virtual_channels);
    return {options.json ? dump(check_json(fabric, result)) : check_text(fabric, result), check_problem(result)};
}

Answer answer(const PredictOptions& options) {
    if (options.bytes > schedule::max_predicted_bytes) {
        throw Error("--bytes: the limit is {}", size_text(schedule::max_predicted_bytes));
    }
    const Fabric fabric = options.fabric();
    const Faults faults = options.faults(fabric);
    for (const std::string& name : options.patterns) refuse_if_too_large(fabric, pattern_called(name));
    const Router router(fabric);
    const std::vector<Scenario> scenarios = scenarios_of(options, router, faults);

    const Settings settings = load_settings();
    std::deque<schedule::Predictor> predictors;
    for (const Scenario& scenario : scenarios) {
        predictors.emplace_back(router, scenario.has_faults ? faults : fabric.known_faults(), scenario.ranks, settings);
    }

    std::vector<std::string_view> affordable;
    std::vector<std::string> left_out;
    for (const std::string_view name : schedule::pattern_names) {
        if (!options.patterns.empty() && std::ranges::count(options.patterns, name) == 0) continue;
        try {
            for (const schedule::Predictor& predictor : predictors)
                predictor.refuse_if_too_large(pattern_called(name), options.bytes);
            affordable.push_back(name);
        } catch (const schedule::PatternTooLarge& error) {
            if (!options.patterns.empty()) throw;
            left_out.emplace_back(error.what());
        }
    }
    std::vector<Prediction> predictions;
    for (const std::string_view name : affordable) {
        for (size_t index = 0; index < scenarios.size(); ++index) {
            const auto [algorithm, estimate] =
                predictors[index].predict(pattern_called(name), options.bytes, options.model);
            predictions.push_back({name, &scenarios[index], algorithm, estimate});
        }
    }
    return predictions_answer(options, fabric, predictions, left_out);
}

}  // namespace yuba::cli

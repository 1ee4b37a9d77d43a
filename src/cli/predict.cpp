// `yuba predict`.
#include <fmt/format.h>

#include <deque>

#include "base/error.h"
#include "cli/given_settings.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "schedule/prediction.h"

namespace yuba::cli {
namespace {

using schedule::Pattern;
using topology::Estimate;
using topology::Fabric;
using topology::Faults;
using topology::Router;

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

Row prediction_row(const Fabric& fabric, const Prediction& prediction) {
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
        return {on_one_line({{"bytes", options.bytes}, {"predictions", rows}, {"left_out", left_out}})};
    }
    std::vector<Row> rows = {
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

Answer answer(const PredictOptions& options) {
    if (options.bytes > schedule::max_predicted_bytes) {
        throw Error("--bytes: the limit is {}", size_text(schedule::max_predicted_bytes));
    }
    const Fabric fabric = options.fabric();
    const Faults faults = options.faults(fabric);
    for (const std::string& name : options.patterns) refuse_if_too_large(fabric, pattern_called(name));
    const Router router(fabric);
    const std::vector<Scenario> scenarios = scenarios_of(options, router, faults);

    const Settings settings = load_settings(given_settings());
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

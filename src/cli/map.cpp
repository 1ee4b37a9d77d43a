#include "cli/map.h"

#include <fmt/format.h>

#include "base/error.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/output.h"
#include "topology/torus_drawing.h"

namespace yuba::cli {
namespace {

using topology::NodeId;
using topology::Position;

class Mapping {
public:
    explicit Mapping(const MapOptions& options)
        : options_(options),
          given_(options.job.read()),
          fabric_(options.machine.fabric()),
          faults_(options.machine.faults(fabric_)),
          torus_(given_ ? place_grid(fabric_, faults_, given_->grid)
                        : largest_torus(fabric_, faults_, options.dimensions.value_or(usual_dimensions(fabric_)))),
          dropped_(dropped_nodes(fabric_, faults_, torus_)),
          longest_hop_(longest_hop(fabric_, faults_, torus_)) {}

    [[nodiscard]] std::string text() const {
        constexpr size_t most_dropped_listed = 24;
        constexpr size_t most_positions_listed = 512;
        std::string text = summary() + '\n';
        if (!dropped_.empty()) {
            text += fmt::format("left out ({}):", dropped_.size());
            for (const NodeId node : std::span(dropped_).first(std::min(dropped_.size(), most_dropped_listed))) {
                text += ' ' + fabric_.node_text(node);
            }
            text += dropped_.size() > most_dropped_listed ? " ...\n" : "\n";
        }
        if (torus_.nodes.size() > most_positions_listed) return text + "--json lists the node of each position\n";
        text += fmt::format("\n{:<12}node\n", "position");
        for (Position position = 0; position < torus_.nodes.size(); ++position) {
            text += fmt::format("{:<12}{}\n", fmt::format("({})", fmt::join(torus_.grid.coordinates(position), ",")),
                                fabric_.node_text(torus_.nodes[position]));
        }
        return text;
    }

    [[nodiscard]] std::string json() const {
        const auto list = [&](const std::vector<NodeId>& nodes) {
            Json all = Json::array();
            for (const NodeId node : nodes) all.push_back(node_json(fabric_, node));
            return all;
        };
        Json report = {{"extent", torus_.grid.extent()}, {"longest_hop", longest_hop_ ? Json(*longest_hop_) : Json()}};
        report["nodes"] = list(torus_.nodes);
        report["dropped"] = list(dropped_);
        if (!fabric_.is_bare_shape()) {
            for (const NodeId node : torus_.nodes) report["hosts"].push_back(fabric_.host_name(node));
        }
        return on_one_line(report);
    }

    [[nodiscard]] std::string picture() const { return draw_torus(fabric_, faults_, torus_, summary()); }

    // A rank that is alone on its node gets all the sockets.
    [[nodiscard]] std::string rankfile() const {
        const std::vector<Position> positions = positions_of_ranks();
        std::vector<unsigned> sharing(torus_.nodes.size());
        for (const Position position : positions) ++sharing[position];
        std::vector<unsigned> seated(torus_.nodes.size());
        std::string text;
        for (size_t rank = 0; rank < positions.size(); ++rank) {
            const Position position = positions[rank];
            text += fmt::format("rank {}={} slot={}\n", rank, fabric_.host_name(torus_.nodes[position]),
                                sharing[position] == 1 ? "S*" : std::to_string(seated[position]++));
        }
        return text;
    }

    [[nodiscard]] std::string slurm_hosts() const {
        std::string text;
        for (const Position position : positions_of_ranks()) text += fabric_.host_name(torus_.nodes[position]) + '\n';
        return text;
    }

private:
    [[nodiscard]] std::string summary() const {
        return fmt::format("virtual {} {}: {} of {} working nodes, longest hop {}",
                           torus_.grid.is_mesh() ? "mesh" : "torus", fmt::join(torus_.grid.extent(), "x"),
                           torus_.nodes.size(), torus_.nodes.size() + dropped_.size(),
                           longest_hop_ ? std::to_string(*longest_hop_) : "unknown");
    }

    [[nodiscard]] std::vector<Position> positions_of_ranks() const {
        if (given_ && !given_->positions.empty()) return given_->positions;
        return deal_ranks(torus_.grid, options_.job.order(), torus_.nodes.size() * options_.ranks_per_node).positions;
    }

    const MapOptions& options_;
    std::optional<topology::RankMap> given_;
    topology::Fabric fabric_;
    topology::Faults faults_;
    topology::VirtualTorus torus_;
    std::vector<NodeId> dropped_;
    std::optional<uint32_t> longest_hop_;
};

}  // namespace

void write_map(const MapOptions& options) {
    const Mapping mapping(options);
    // Nothing is written until all has been made.
    std::vector<std::pair<std::string, std::string>> files;
    if (options.picture_file) files.emplace_back(*options.picture_file, mapping.picture());
    if (options.rankfile) files.emplace_back(*options.rankfile, mapping.rankfile());
    if (options.slurm_file) files.emplace_back(*options.slurm_file, mapping.slurm_hosts());

    const auto printed = std::ranges::count_if(files, [](const auto& file) { return file.first == "-"; });
    if (printed + (options.machine.json ? 1 : 0) > 1)
        throw Error("only one result can go to standard output; name a file");
    for (const auto& [path, text] : files) path == "-" ? print(text) : write_output_file(path, text);
    if (printed == 0) print(options.machine.json ? mapping.json() : mapping.text());
}

}  // namespace yuba::cli

#include "topology/torus_drawing.h"

#include <fmt/format.h>

#include <map>

#include "topology/drawing.h"
#include "topology/router.h"

namespace yuba::topology {
namespace {

// Told apart by the colour-blind too.
constexpr std::array<const char*, max_job_axes> axis_colours = {"#0072b2", "#e69f00", "#009e73"};
constexpr const char* failed_colour = "#f08a80";
constexpr const char* dropped_colour = "#d5d5d5";
constexpr const char* idle_colour = "#cccccc";

struct Use {
    size_t axis;
    bool is_direct;  // or else a part of a longer way
};

std::map<Port, Use> find_uses(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus) {
    std::map<Port, Use> uses;
    const Router router(fabric);
    torus.grid.for_each_edge([&](Position one, Position other, size_t axis) {
        NodeId from = torus.nodes[one];
        for (const Port port : fabric.cables_between(from, torus.nodes[other])) {
            if (!fabric.works(port, faults)) continue;
            uses[port] = uses[fabric.link(port).peer] = {axis, true};
            return;
        }
        for (const Hop& hop : router.route(from, torus.nodes[other], faults).value_or(Path{})) {
            uses.try_emplace({from, hop.leaves_by}, Use{axis, false});
            uses.try_emplace({hop.node, hop.arrives_by}, Use{axis, false});
            from = hop.node;
        }
    });
    return uses;
}

}  // namespace

std::string draw_torus(const Fabric& fabric, const Faults& faults, const VirtualTorus& torus,
                       const std::string& title) {
    require_drawable(fabric);
    const std::map<Port, Use> uses = find_uses(fabric, faults, torus);
    std::map<NodeId, Position> positions;
    for (Position position = 0; position < torus.grid.size(); ++position) positions[torus.nodes[position]] = position;

    Drawing drawing{.title = title};
    drawing.node = [&](NodeId node) -> NodeStyle {
        const std::string name = fabric.node_text(node);
        if (!fabric.works(node, faults)) return {failed_colour, "", name + " has failed", true};
        if (!positions.contains(node)) return {dropped_colour, "", name + " is left out"};
        const std::string place = fmt::to_string(fmt::join(torus.grid.coordinates(positions[node]), ","));
        return {"white", place, fmt::format("{} is at ({})", name, place)};
    };
    drawing.link = [&](Port port) -> LinkStyle {
        const std::string name = fmt::format("{} {}", fabric.node_text(port.node), fabric.port_text(port));
        if (!fabric.works(port, faults)) return {failed_colour, 1, name + " is down", true};
        const auto use = uses.find(port);
        if (use == uses.end()) return {idle_colour, 1, name};
        const auto [axis, is_direct] = use->second;
        return {axis_colours.at(axis), is_direct ? 3.0 : 2.0,
                fmt::format("{} serves virtual {}", name, axis_names[axis]), !is_direct};
    };

    for (size_t axis = 0; axis < torus.grid.dimensions(); ++axis) {
        drawing.legend.push_back(
            {fmt::format("virtual {}, of length {}", axis_names[axis], torus.grid.axes()[axis].length),
             axis_colours.at(axis)});
    }
    if (std::ranges::any_of(uses, [](const auto& use) { return !use.second.is_direct; })) {
        drawing.legend.push_back({"part of a longer way between neighbours", axis_colours[0], true, true});
    }
    if (!dropped_nodes(fabric, faults, torus).empty()) drawing.legend.push_back({"left out", dropped_colour, false});
    if (!faults.empty()) drawing.legend.push_back({"failed", failed_colour, false});
    return draw_fabric(fabric, drawing);
}

}  // namespace yuba::topology

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "topology/fabric.h"

namespace yuba::topology {

inline constexpr NodeId max_drawn_nodes = 2048;

// All text may hold any bytes; it is escaped. Colours are SVG's, such as "#1f77b4".
struct NodeStyle {
    std::string colour = "white";
    std::string label{};  // a few characters inside the node; its name stands beneath
    std::string tooltip{};
    bool crossed_out = false;
};

struct LinkStyle {
    std::string colour = "#cccccc";
    double width = 1;  // up to about 8; wider links are drawn over thinner ones
    std::string tooltip{};
    bool dashed = false;
};

struct LegendEntry {
    std::string text;
    std::string colour;
    bool is_link = true;  // or else a node
    bool dashed = false;
};

struct Drawing {
    std::string title{};
    std::function<NodeStyle(NodeId)> node = [](NodeId) { return NodeStyle{}; };
    // Asked once for each cable, with the lesser of its two ports, and once for each port that is on a switch.
    std::function<LinkStyle(Port)> link = [](Port) { return LinkStyle{}; };
    std::vector<LegendEntry> legend{};
};

// Throws if there are more than max_drawn_nodes nodes and switches.
void require_drawable(const Fabric& fabric);

// An SVG picture of the hosts, cables and switches, if they are drawable.
std::string draw_fabric(const Fabric& fabric, const Drawing& drawing);

}  // namespace yuba::topology

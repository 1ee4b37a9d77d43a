#include "topology/layout.h"

#include <numbers>

#include "topology/wiring.h"

namespace yuba::topology {
namespace {

constexpr double spacing = 130;

// From the last axis outwards, each repeats the picture so far, to the right or below. If there are more than two, a
// last axis of length 2 leads into the depth.
std::vector<Point> lay_out_shape(const Shape& shape) {
    constexpr Point depth(56, -50);
    constexpr double widest_ratio = 2;
    const auto long_axes = std::ranges::count_if(shape.axes(), [](Axis axis) { return axis.length > 1; });
    std::vector<Point> points(shape.size());
    double width = 0;
    double height = 0;
    for (size_t axis = shape.dimensions(); axis-- > 0;) {
        const uint32_t length = shape.axes()[axis].length;
        if (length == 1) continue;
        Point step;
        if (width == 0 && long_axes > 2 && length == 2) {
            step = depth;
        } else if ((width + spacing) * length > widest_ratio * (height + spacing) && long_axes > 1) {
            step = {0, height + spacing * 0.8};
        } else {
            step = {width + spacing, 0};
        }
        width += step.real() * (length - 1);
        height += std::abs(step.imag()) * (length - 1);
        for (NodeId node = 0; node < shape.size(); ++node) points[node] += step * (1.0 * shape.position(node, axis));
    }
    return points;
}

// Stress majorization: from a circle, each vertex moves to where the others would have it by their distance in hops.
std::vector<Point> lay_out_graph(const Graph& graph) {
    const std::vector<Vertex> vertices = graph.vertices();
    const auto count = static_cast<double>(vertices.size());
    std::vector<Point> points(graph.size());
    std::vector<std::vector<uint32_t>> hops(graph.size(), std::vector(graph.size(), unreachable));
    uint32_t apart = 2;  // for those that do not reach each other
    for (const Vertex vertex : vertices) {
        points[vertex] = std::polar(std::sqrt(count), 2 * std::numbers::pi * vertex / graph.size());
        apart = std::max(apart, hops[vertex][graph.spread(vertex, hops[vertex]).back()]);
    }
    for (auto rounds = static_cast<int>(std::min(300.0, 5e7 / (count * count))); rounds > 0 && count > 1; --rounds) {
        for (const Vertex vertex : vertices) {
            Point sum;
            double weights = 0;
            for (const Vertex other : vertices) {
                const Point away = points[vertex] - points[other];
                if (away == 0.0) continue;
                const double wanted = std::min(hops[vertex][other], apart);
                sum += (points[other] + away * (wanted / std::sqrt(std::norm(away)))) / (wanted * wanted);
                weights += 1 / (wanted * wanted);
            }
            points[vertex] = sum / weights;
        }
    }

    double closest = 1;
    for (const Vertex one : vertices) {
        for (const Vertex other : vertices) {
            if (one < other) closest = std::min(closest, std::abs(points[one] - points[other]));
        }
    }
    const double scale = std::max(spacing, 0.6 * spacing / std::max(closest, 0.02));
    for (Point& point : points) point *= scale;
    return points;
}

// A switch that every cabled host is on would pull the picture into a ball, so it is left out.
Graph graph_to_lay_out(const Fabric& fabric) {
    Graph graph(fabric.size() + fabric.switch_count());
    bool has_cables = false;
    for (NodeId node = 0; node < fabric.size(); ++node) {
        for (PortNumber number = 0; number < fabric.port_count(node); ++number) {
            const Link link = fabric.link({node, number});
            if (link.is_cable()) graph.join(node, link.peer.node);
            if (link.is_switch()) graph.join(node, fabric.size() + link.switch_id);
            has_cables = has_cables || link.is_cable();
        }
    }
    for (Vertex hub = fabric.size(); hub < graph.size(); ++hub) {
        if (has_cables && graph.neighbours(hub).size() >= fabric.size()) graph.remove(hub);
    }
    return graph;
}

}  // namespace

std::vector<Point> lay_out(const Fabric& fabric) {
    const Graph graph = graph_to_lay_out(fabric);
    const std::optional<Shape>& shape = fabric.shape();
    const bool follows_axes = shape && !(shape->dimensions() == 1 && shape->axes()[0].wraps);
    std::vector<Point> points = follows_axes ? lay_out_shape(*shape) : lay_out_graph(graph);

    // The switches that have no place yet stand in a row beneath.
    const auto [left, right] = std::ranges::minmax(points, {}, [](Point point) { return point.real(); });
    const double row = std::ranges::max(points, {}, [](Point point) { return point.imag(); }).imag() + spacing;
    const double step = std::max(spacing, (right.real() - left.real()) / (fabric.switch_count() + 1));
    points.resize(graph.size());
    for (SwitchId id = 0; id < fabric.switch_count(); ++id) {
        const double across = (left.real() + right.real()) / 2 + step * (id - (fabric.switch_count() - 1) / 2.0);
        if (follows_axes || !graph.has(fabric.size() + id)) points[fabric.size() + id] = {across, row};
    }
    return points;
}

}  // namespace yuba::topology

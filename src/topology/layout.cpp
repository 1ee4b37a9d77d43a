#include "topology/layout.h"

#include <numbers>

#include "topology/wiring.h"

namespace yuba::topology {
namespace {

constexpr double spacing = 130;

// From the last axis outwards, each repeats the picture so far. A last axis of length 2 may lead into the depth. The
// next two lead down and right, and the others whichever way keeps the picture nearer to the shape of a screen.
std::vector<Point> lay_out_shape(const Shape& shape) {
    constexpr Point depth(58, -52);
    constexpr double screen = 1.6;
    const auto long_axes = std::ranges::count_if(shape.axes(), [](Axis axis) { return axis.length > 1; });
    std::vector<Point> points(shape.size());
    Point size(spacing, spacing * 0.85);  // with the gap to the next repetition
    int flat_axes = 0;
    for (size_t axis = shape.dimensions(); axis-- > 0;) {
        const uint32_t length = shape.axes()[axis].length;
        if (length == 1) continue;
        // The ring that winds through Y and B is plain to see only if they cross.
        const bool must_go_right = long_axes == 1 || flat_axes == 1 || (shape.is_tofu() && axis == Shape::y);
        const bool goes_right = must_go_right || (flat_axes > 1 && size.real() < screen * size.imag());
        Point step = goes_right ? Point(size.real(), 0) : Point(0, size.imag());
        if (points.back() == 0.0 && long_axes > 2 && length == 2) {
            step = depth;
        } else {
            ++flat_axes;
        }
        size += Point(step.real(), std::abs(step.imag())) * (length - 1.0);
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

// If the cables alone join all hosts, a switch that they are all on would only pull the picture into a ball.
Graph graph_to_lay_out(const Fabric& fabric) {
    Graph graph(fabric.size() + fabric.switch_count());
    for (NodeId node = 0; node < fabric.size(); ++node) {
        for (PortNumber number = 0; number < fabric.port_count(node); ++number) {
            if (const Link link = fabric.link({node, number}); link.is_cable()) graph.join(node, link.peer.node);
        }
    }
    std::vector<uint32_t> hops(graph.size(), unreachable);
    const bool cables_join_all = graph.spread(0, hops).size() == fabric.size();
    for (SwitchId id = 0; id < fabric.switch_count(); ++id) {
        const std::vector<Port> ports = fabric.switch_ports(id);
        for (const Port port : ports) graph.join(port.node, fabric.size() + id);
        if (cables_join_all && ports.size() >= fabric.size()) graph.remove(fabric.size() + id);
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

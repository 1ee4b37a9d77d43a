#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yuba::topology {

using NodeId = uint32_t;
using PortNumber = uint8_t;

inline constexpr size_t max_axes = 6;
inline constexpr NodeId max_shape_nodes = 1 << 20;
inline constexpr std::string_view axis_names = "xyzabc";

// A position on each axis. Axes that the shape lacks hold 0.
using Coordinates = std::array<uint32_t, max_axes>;

struct Axis {
    uint32_t length = 1;
    bool wraps = false;  // a Shape clears this below length 3: two nodes have one cable between them

    bool operator==(const Axis&) const = default;
};

// A mesh or torus of one to six dimensions. Nodes are numbered with the last axis fastest.
class Shape {
public:
    // Tofu's axes. A, B and C span a group of 12 nodes.
    enum TofuAxis : size_t { x, y, z, a, b, c };
    static constexpr NodeId group_size = 12;

    // With `crossbar`, as in TS/1, each line of nodes along X also shares a switch. Throws past the limits.
    explicit Shape(std::span<const Axis> axes, bool crossbar = false);
    // Takes "4x3x2x2x3x2" (Tofu), "4x4" or "torus:4x4", "mesh:4x4", "ring:5", "line:5" and "ts1:4x4x4".
    // `wrap` names the axes that wrap, as in "xz" or "none"; empty leaves the default.
    static Shape parse(std::string_view text, std::string_view wrap = {});
    // The two arguments from which parse makes this shape again.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string wrap_text() const;

    [[nodiscard]] std::span<const Axis> axes() const { return {axes_.data(), dimensions_}; }
    [[nodiscard]] size_t dimensions() const { return dimensions_; }
    [[nodiscard]] NodeId size() const { return size_; }
    // XxYxZx2x3x2, where B wraps.
    [[nodiscard]] bool is_tofu() const;
    [[nodiscard]] bool has_crossbar() const { return crossbar_; }

    [[nodiscard]] Coordinates coordinates(NodeId node) const;
    [[nodiscard]] NodeId node_at(const Coordinates& coordinates) const;
    [[nodiscard]] uint32_t position(NodeId node, size_t axis) const { return node / stride(axis) % axes_[axis].length; }
    [[nodiscard]] NodeId stride(size_t axis) const { return strides_[axis]; }
    // The neighbour in `direction` +1 or -1, unless the axis ends there.
    [[nodiscard]] std::optional<NodeId> step(NodeId node, size_t axis, int direction) const;
    // The fewest cables between two positions on an axis, or two nodes.
    [[nodiscard]] uint32_t distance(size_t axis, uint32_t from, uint32_t to) const;
    [[nodiscard]] uint32_t distance(NodeId from, NodeId to) const;

    // A node is written as its coordinates: "1,0,2".
    [[nodiscard]] NodeId parse_node(std::string_view text) const;
    [[nodiscard]] NodeId checked_node_at(std::span<const int64_t> coordinates) const;
    [[nodiscard]] std::string node_text(NodeId node) const;

    bool operator==(const Shape&) const = default;

private:
    std::array<Axis, max_axes> axes_{};
    std::array<NodeId, max_axes> strides_{};
    size_t dimensions_;
    NodeId size_ = 1;
    bool crossbar_;
};

}  // namespace yuba::topology

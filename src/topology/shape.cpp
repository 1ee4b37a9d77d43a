#include "topology/shape.h"

#include <fmt/format.h>

#include "base/error.h"
#include "topology/text.h"

namespace yuba::topology {
namespace {

bool has_tofu_lengths(std::span<const Axis> axes) {
    return axes.size() == max_axes && axes[Shape::a].length == 2 && axes[Shape::b].length == 3 &&
           axes[Shape::c].length == 2;
}

std::vector<Axis> parse_lengths(std::string_view text) {
    std::vector<Axis> axes;
    for (const std::string_view piece : split(text, 'x')) {
        const std::optional<int64_t> length = whole_number(piece);
        if (!length || *length < 1) {
            throw Error("length {} is \"{}\", but must be a whole number from 1, as in 4x4 or 4x3x2x2x3x2",
                        axes.size() + 1, piece);
        }
        axes.push_back({.length = static_cast<uint32_t>(std::min<int64_t>(*length, UINT32_MAX))});
    }
    return axes;
}

void set_wrapping(std::span<Axis> axes, std::string_view wrap) {
    for (Axis& axis : axes) axis.wraps = false;
    if (wrap == "none") return;
    const std::string_view names = axis_names.substr(0, axes.size());
    for (const char letter : wrap) {
        if (letter == ',' || letter == ' ') continue;
        const size_t axis = names.find(letter);
        if (axis == std::string_view::npos) {
            throw Error(R"(wrap "{}" must be "none" or name some of the axes {})", wrap, fmt::join(names, ", "));
        }
        axes[axis].wraps = true;
    }
}

Shape parse_lower_case_shape(std::string_view text, std::string_view wrap) {
    const size_t colon = text.find(':');
    const bool has_kind = colon != std::string_view::npos;
    const std::string_view kind = has_kind ? trimmed(text.substr(0, colon)) : "";
    const std::array<std::string_view, 7> kinds = {"", "tofu", "torus", "mesh", "ring", "line", "ts1"};
    if (std::ranges::count(kinds, kind) == 0) {
        throw Error("\"{}\" is not a kind of mesh or torus: tofu, torus, mesh, ring, line or ts1", kind);
    }
    std::vector<Axis> axes = parse_lengths(has_kind ? text.substr(colon + 1) : text);
    if (axes.size() > max_axes) throw Error("it has {} axes, and the limit is {}", axes.size(), max_axes);
    if ((kind == "ring" || kind == "line") && axes.size() != 1) throw Error("a {} has one length", kind);
    if (kind == "tofu" && !has_tofu_lengths(axes)) throw Error("a Tofu shape is XxYxZx2x3x2");

    const bool tofu = has_tofu_lengths(axes) && (kind.empty() || kind == "tofu");
    std::string_view usual = axis_names.substr(0, axes.size());
    if (tofu) usual = "xz";
    if (kind == "mesh" || kind == "line") usual = "none";
    set_wrapping(axes, wrap.empty() ? usual : wrap);
    if (tofu) axes[Shape::b].wraps = true;
    return Shape(axes, kind == "ts1");
}

}  // namespace

Shape::Shape(std::span<const Axis> axes, bool crossbar) : dimensions_(axes.size()), crossbar_(crossbar) {
    if (axes.empty() || axes.size() > max_axes) throw Error("a shape has 1 to {} axes", max_axes);
    strides_.fill(1);
    for (size_t axis = axes.size(); axis-- > 0;) {
        const uint32_t length = axes[axis].length;
        if (length == 0) throw Error("axis {} has length 0", axis_names[axis]);
        if (length > max_shape_nodes / size_) throw Error("it has more than the limit of {} nodes", max_shape_nodes);
        axes_[axis] = {length, axes[axis].wraps && length > 2};
        strides_[axis] = size_;
        size_ *= length;
    }
}

Shape Shape::parse(std::string_view text, std::string_view wrap) try {
    return parse_lower_case_shape(lower_case(text), lower_case(trimmed(wrap)));
} catch (const Error& error) {
    throw Error("shape \"{}\": {}", text, error.what());
}

std::string Shape::text() const {
    std::vector<uint32_t> lengths;
    for (const Axis& axis : axes()) lengths.push_back(axis.length);
    const char* kind = "";
    if (std::ranges::none_of(axes(), &Axis::wraps) && *std::ranges::max_element(lengths) > 2) kind = "mesh:";
    if (has_tofu_lengths(axes()) && !is_tofu()) kind = "mesh:";
    return fmt::format("{}{}", crossbar_ ? "ts1:" : kind, fmt::join(lengths, "x"));
}

std::string Shape::wrap_text() const {
    std::string names;
    for (size_t axis = 0; axis < (is_tofu() ? a : dimensions_); axis++) {
        if (axes_[axis].wraps) names += axis_names[axis];
    }
    return names.empty() ? "none" : names;
}

bool Shape::is_tofu() const { return has_tofu_lengths(axes()) && axes_[b].wraps && !crossbar_; }

Coordinates Shape::coordinates(NodeId node) const {
    Coordinates result{};
    for (size_t axis = dimensions_; axis-- > 0;) {
        result[axis] = node % axes_[axis].length;
        node /= axes_[axis].length;
    }
    return result;
}

NodeId Shape::node_at(const Coordinates& coordinates) const {
    NodeId node = 0;
    for (size_t axis = 0; axis < dimensions_; axis++) node += coordinates[axis] * strides_[axis];
    return node;
}

std::optional<NodeId> Shape::step(NodeId node, size_t axis, int direction) const {
    const uint32_t last = axes_[axis].length - 1;
    const bool at_end = position(node, axis) == (direction > 0 ? last : 0);
    if (!at_end) return direction > 0 ? node + strides_[axis] : node - strides_[axis];
    if (!axes_[axis].wraps) return std::nullopt;
    return direction > 0 ? node - last * strides_[axis] : node + last * strides_[axis];
}

uint32_t Shape::distance(size_t axis, uint32_t from, uint32_t to) const {
    const uint32_t straight = from < to ? to - from : from - to;
    return axes_[axis].wraps ? std::min(straight, axes_[axis].length - straight) : straight;
}

uint32_t Shape::distance(NodeId from, NodeId to) const {
    const Coordinates start = coordinates(from);
    const Coordinates end = coordinates(to);
    uint32_t sum = 0;
    for (size_t axis = 0; axis < dimensions_; axis++) sum += distance(axis, start[axis], end[axis]);
    return sum;
}

NodeId Shape::parse_node(std::string_view text) const try {
    std::vector<int64_t> numbers;
    for (const std::string_view piece : split(trimmed(text, " \t()[]"), ',')) {
        const std::optional<int64_t> number = whole_number(piece);
        if (!number) throw Error("coordinate {} is \"{}\", not a whole number", numbers.size() + 1, piece);
        numbers.push_back(*number);
    }
    return checked_node_at(numbers);
} catch (const Error& error) {
    throw Error("node \"{}\": {}", text, error.what());
}

NodeId Shape::checked_node_at(std::span<const int64_t> coordinates) const {
    if (coordinates.size() != dimensions_) {
        throw Error("shape {} takes the coordinates {}, but {} {} given", text(),
                    fmt::join(axis_names.substr(0, dimensions_), ","), coordinates.size(),
                    coordinates.size() == 1 ? "is" : "are");
    }
    Coordinates checked{};
    for (size_t axis = 0; axis < dimensions_; axis++) {
        if (coordinates[axis] < 0 || coordinates[axis] >= axes_[axis].length) {
            throw Error("{} is {}, but in shape {} it runs from 0 to {}", axis_names[axis], coordinates[axis], text(),
                        axes_[axis].length - 1);
        }
        checked[axis] = static_cast<uint32_t>(coordinates[axis]);
    }
    return node_at(checked);
}

std::string Shape::node_text(NodeId node) const {
    const Coordinates position = coordinates(node);
    return fmt::to_string(fmt::join(std::span(position).first(dimensions_), ","));
}

}  // namespace yuba::topology

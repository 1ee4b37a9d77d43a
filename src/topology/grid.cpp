#include "topology/grid.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "topology/text.h"

namespace yuba::topology {

Grid::Grid(std::vector<Axis> axes) : axes_(std::move(axes)), strides_(axes_.size()) {
    for (size_t axis = axes_.size(); axis-- > 0;) {
        axes_[axis].wraps = axes_[axis].wraps && axes_[axis].length > 2;
        strides_[axis] = size_;
        size_ *= axes_[axis].length;
    }
}

Grid Grid::torus(std::span<const uint32_t> extent) {
    std::vector<Axis> axes;
    for (const uint32_t length : extent) axes.push_back({length, true});
    return Grid(std::move(axes));
}

Grid Grid::parse(std::string_view text) {
    const std::string lower = lower_case(trimmed(text));
    const size_t colon = std::min(lower.find(':'), lower.size());
    const std::string_view lengths = std::string_view(lower).substr(0, colon);
    const std::string_view kind = std::string_view(lower).substr(colon);
    if (!kind.empty() && kind != ":torus" && kind != ":mesh") {
        throw Error(R"(the job shape "{}" may end in ":torus" or ":mesh", not in "{}")", text, kind);
    }

    std::vector<Axis> axes;
    int64_t size = 1;
    for (const std::string_view word : split(lengths, 'x')) {
        if (axes.size() == max_job_axes) throw Error(R"(the job shape "{}" has more than three axes)", text);
        const int64_t length = whole_number(word).value_or(0);
        if (length < 1) {
            throw Error(R"(the job shape "{}" needs a length from 1 up for axis {}, as in 4x3x2, not "{}")", text,
                        axis_names[axes.size()], word);
        }
        if (length > max_shape_nodes / size) {
            throw Error(R"(the job shape "{}" has more than {} nodes)", text, max_shape_nodes);
        }
        size *= length;
        axes.push_back({static_cast<uint32_t>(length), kind != ":mesh"});
    }
    return Grid(std::move(axes));
}

std::string Grid::text() const { return fmt::format("{}{}", fmt::join(extent(), "x"), is_mesh() ? ":mesh" : ""); }

bool Grid::is_mesh() const {
    return std::ranges::any_of(axes_, [](Axis axis) { return axis.length > 2 && !axis.wraps; });
}

std::vector<uint32_t> Grid::extent() const {
    std::vector<uint32_t> lengths(axes_.size());
    std::ranges::transform(axes_, lengths.begin(), &Axis::length);
    return lengths;
}

Grid Grid::squeezed() const {
    std::vector<Axis> axes = axes_;
    std::erase_if(axes, [](Axis axis) { return axis.length == 1; });
    return Grid(std::move(axes));
}

std::vector<uint32_t> Grid::coordinates(Position position) const {
    std::vector<uint32_t> all(axes_.size());
    for (size_t axis = 0; axis < all.size(); ++axis) all[axis] = coordinate(position, axis);
    return all;
}

std::vector<Position> Grid::snake() const {
    std::vector<Position> order = {0};
    order.reserve(size_);
    for (size_t axis = axes_.size(); axis-- > 0;) {
        const size_t layer = order.size();
        for (uint32_t at = 1; at < axes_[axis].length; ++at) {
            const size_t end = order.size();
            for (size_t back = 1; back <= layer; ++back) order.push_back(order[end - back] + strides_[axis]);
        }
    }
    return order;
}

}  // namespace yuba::topology

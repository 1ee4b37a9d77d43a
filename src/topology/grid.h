#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topology/shape.h"

namespace yuba::topology {

using Position = uint32_t;

inline constexpr size_t max_job_axes = 3;

// The virtual mesh or torus that a program sees. Positions are numbered with the last axis fastest, as in MPI.
class Grid {
public:
    explicit Grid(std::vector<Axis> axes);
    static Grid torus(std::span<const uint32_t> extent);
    // A job shape: "12", "4x3" or "2x3x2", which may end in ":torus" (the default) or ":mesh".
    static Grid parse(std::string_view text);
    [[nodiscard]] std::string text() const;

    // No axis shorter than 3 wraps, since that would join no new neighbours.
    [[nodiscard]] std::span<const Axis> axes() const { return axes_; }
    [[nodiscard]] size_t dimensions() const { return axes_.size(); }
    // Whether the two ends of some axis are not neighbours.
    [[nodiscard]] bool is_mesh() const;
    [[nodiscard]] std::vector<uint32_t> extent() const;
    // The same positions, without the axes of length 1.
    [[nodiscard]] Grid squeezed() const;
    [[nodiscard]] Position size() const { return size_; }
    [[nodiscard]] Position stride(size_t axis) const { return strides_[axis]; }

    [[nodiscard]] uint32_t coordinate(Position position, size_t axis) const {
        return position / strides_[axis] % axes_[axis].length;
    }
    [[nodiscard]] std::vector<uint32_t> coordinates(Position position) const;

    // Calls visit(one, other, axis) once for each pair of neighbours.
    template <typename Visit>
    void for_each_edge(Visit visit) const {
        for (Position position = 0; position < size_; ++position) {
            for (size_t axis = 0; axis < axes_.size(); ++axis) {
                const uint32_t at = coordinate(position, axis);
                if (at + 1 < axes_[axis].length) {
                    visit(position, position + strides_[axis], axis);
                } else if (axes_[axis].wraps) {
                    visit(position, position - at * strides_[axis], axis);
                }
            }
        }
    }

    // Every position once, back and forth, so that each is a neighbour of the one before.
    [[nodiscard]] std::vector<Position> snake() const;

private:
    std::vector<Axis> axes_;
    std::vector<Position> strides_;
    Position size_ = 1;
};

}  // namespace yuba::topology

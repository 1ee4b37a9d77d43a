#pragma once

#include <numeric>
#include <vector>

namespace yuba::schedule {

// Nodes in the places of a grid whose axes wrap. An algorithm that works along one axis at a time finds its partners
// close by.
class Lattice {
public:
    struct Axis {
        int length;
        int stride;

        [[nodiscard]] int position(int place) const { return place / stride % length; }
        // The place on the same line.
        [[nodiscard]] int at(int place, int target) const { return place + (target - position(place)) * stride; }
        [[nodiscard]] int shifted(int place, int by) const {
            return at(place, (position(place) + length + by) % length);
        }
    };

    // One axis, with the nodes in their own order.
    explicit Lattice(int size) : axes_{{size, 1}}, nodes_(size) {
        std::iota(nodes_.begin(), nodes_.end(), 0);
        places_ = nodes_;
    }

    // The first axis is the fastest.
    Lattice(const std::vector<int>& lengths, std::vector<int> nodes)
        : nodes_(std::move(nodes)), places_(nodes_.size()) {
        int stride = 1;
        for (const int length : lengths) {
            if (length > 1) axes_.push_back({length, stride});
            stride *= length;
        }
        for (int place = 0; place < size(); ++place) places_[nodes_[place]] = place;
    }

    [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    [[nodiscard]] const std::vector<int>& nodes() const { return nodes_; }
    [[nodiscard]] int node_at(int place) const { return nodes_[place]; }
    [[nodiscard]] int place_of(int node) const { return places_[node]; }

    // The node that lies from `node` as the place `shift` lies from place 0; with `sign` -1, the opposite way.
    [[nodiscard]] int moved(int node, int shift, int sign = 1) const {
        int place = place_of(node);
        for (const Axis& axis : axes_) place = axis.shifted(place, sign * axis.position(shift));
        return node_at(place);
    }

private:
    std::vector<Axis> axes_;
    std::vector<int> nodes_;
    std::vector<int> places_;
};

}  // namespace yuba::schedule

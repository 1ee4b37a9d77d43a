#pragma once

#include <span>
#include <vector>

#include "schedule/cabling.h"

// Spanning trees of the nodes. A tree keeps order if each subtree is a run of the `line` that it was made from, and a
// node's later children lie nearer to it than its earlier ones on the same side.
namespace yuba::schedule {

class Tree {
public:
    static constexpr int nobody = -1;

    Tree(int size, int root) : parents_(size, nobody), from_the_top_{root} {}

    // A parent sends to its children in the order added, and hears them in reverse.
    void add(int child, int parent) {
        parents_[child] = parent;
        from_the_top_.push_back(child);
    }

    [[nodiscard]] int root() const { return from_the_top_.front(); }
    [[nodiscard]] int parent_of(int node) const { return parents_[node]; }
    [[nodiscard]] std::vector<int> children_of(int node) const;
    // Every node comes after its parent.
    [[nodiscard]] const std::vector<int>& from_the_top() const { return from_the_top_; }

private:
    std::vector<int> parents_;
    std::vector<int> from_the_top_;
};

// Each tree carries an equal share of the data.
using Forest = std::vector<Tree>;

// These three keep order. A chain has an arm on each side of its root.
Tree binomial_tree(std::span<const int> line, int root);
Tree binary_tree(std::span<const int> line);
Tree chain(std::span<const int> line, int root);

Tree star(std::span<const int> line, int root);

// Two binary trees in which no node has two children twice, so that together they fill a port on a switch in both
// directions. Without a root each has a top of its own, and keeps order.
Forest twin_trees(std::span<const int> line, std::optional<int> root);

// EMDC's tree. It spreads through a group by the shortest ways over cables, and enters each further group at its
// centre. The group's other members each parent one more group, and the root as many as it takes to stay within
// `tiers` of groups.
Tree virtual_tree(const Cabling& cabling, int root, int tiers);

}  // namespace yuba::schedule

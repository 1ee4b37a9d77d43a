#include "schedule/tree.h"

#include <bit>

namespace yuba::schedule {
namespace {

size_t index_in(std::span<const int> line, int node) { return std::ranges::find(line, node) - line.begin(); }

void add_binomial(Tree& tree, std::span<const int> line, size_t holder) {
    if (line.size() < 2) return;
    const std::span<const int> left = line.first(std::bit_ceil(line.size()) / 2);
    const std::span<const int> right = line.subspan(left.size());
    const bool holds_left = holder < left.size();
    // The new holder has the same place in its half, which on a grid is a step along one axis.
    const size_t in_right = holds_left ? holder % right.size() : holder - left.size();
    const size_t in_left = holds_left ? holder : in_right;
    tree.add(holds_left ? right[in_right] : left[in_left], line[holder]);
    add_binomial(tree, left, in_left);
    add_binomial(tree, right, in_right);
}

// With this top, the nodes at even places are the leaves.
size_t top_of(std::span<const int> line) { return std::bit_floor(line.size()) - 1; }

void add_binary(Tree& tree, std::span<const int> line, int parent) {
    if (line.empty()) return;
    const size_t top = top_of(line);
    if (parent != Tree::nobody) tree.add(line[top], parent);
    add_binary(tree, line.first(top), line[top]);
    add_binary(tree, line.subspan(top + 1), line[top]);
}

class VirtualTreeBuilder {
public:
    VirtualTreeBuilder(const Cabling& cabling, int root)
        : cabling_(cabling), root_(root), distances_(cabling.size(), topology::unreachable) {
        home_ = cabling.cables().spread(root, distances_);
        for (const std::vector<int>& group : cabling.groups()) {
            if (distances_[group.front()] == topology::unreachable) others_.push_back(&group);
        }
        for (const std::vector<int>* group : others_) cabling.cables().spread(group->front(), distances_);
    }

    [[nodiscard]] Tree build(int tiers) const {
        size_t least = home_.size() > 1 ? 0 : 1;
        for (size_t most = others_.size(); least < most;) {
            const size_t middle = (least + most) / 2;
            if (hang_groups(middle).back().tier <= tiers) {
                most = middle;
            } else {
                least = middle + 1;
            }
        }
        Tree tree(cabling_.size(), root_);
        add_by_cables(tree, std::vector<int>(home_.begin(), home_.end()));
        const std::vector<Outlet> outlets = hang_groups(least);
        for (size_t index = 0; index < others_.size(); ++index) {
            tree.add(others_[index]->front(), outlets[index].node);
            add_by_cables(tree, *others_[index]);
        }
        return tree;
    }

private:
    struct Outlet {
        int node;
        int tier;  // of the group that hangs there
    };

    // Where each of the other groups hangs, if the root takes `on_root` of them.
    [[nodiscard]] std::vector<Outlet> hang_groups(size_t on_root) const {
        std::vector<Outlet> outlets(on_root, {root_, 1});
        for (size_t member = 1; member < home_.size(); ++member)
            outlets.push_back({static_cast<int>(home_[member]), 1});
        for (size_t index = 0; outlets.size() < others_.size(); ++index) {
            // A group of one or two lends its centre too.
            const std::vector<int>& group = *others_[index];
            for (size_t member = 1; member < std::max(group.size(), size_t{3}); ++member) {
                outlets.push_back({group[member % group.size()], outlets[index].tier + 1});
            }
        }
        outlets.resize(others_.size());
        return outlets;
    }

    void add_by_cables(Tree& tree, std::span<const int> from_the_entry) const {
        for (const int node : from_the_entry.subspan(1)) {
            const auto is_nearer = [&](topology::Vertex other) { return distances_[other] < distances_[node]; };
            const std::span<const topology::Vertex> neighbours = cabling_.cables().neighbours(node);
            tree.add(node, static_cast<int>(*std::ranges::find_if(neighbours, is_nearer)));
        }
    }

    const Cabling& cabling_;
    int root_;
    std::vector<uint32_t> distances_;  // from the entry of each node's group
    std::vector<topology::Vertex> home_;
    std::vector<const std::vector<int>*> others_;
};

}  // namespace

std::vector<int> Tree::children_of(int node) const {
    std::vector<int> children;
    for (const int other : from_the_top_) {
        if (parents_[other] == node) children.push_back(other);
    }
    return children;
}

Tree binomial_tree(std::span<const int> line, int root) {
    Tree tree(static_cast<int>(line.size()), root);
    add_binomial(tree, line, index_in(line, root));
    return tree;
}

Tree binary_tree(std::span<const int> line) {
    Tree tree(static_cast<int>(line.size()), line[top_of(line)]);
    add_binary(tree, line, Tree::nobody);
    return tree;
}

Tree chain(std::span<const int> line, int root) {
    Tree tree(static_cast<int>(line.size()), root);
    const size_t start = index_in(line, root);
    for (size_t index = start; index > 0; --index) tree.add(line[index - 1], line[index]);
    for (size_t index = start + 1; index < line.size(); ++index) tree.add(line[index], line[index - 1]);
    return tree;
}

Tree star(std::span<const int> line, int root) {
    Tree tree(static_cast<int>(line.size()), root);
    const size_t start = index_in(line, root);
    for (size_t step = 1; step < line.size(); ++step) tree.add(line[(start + step) % line.size()], root);
    return tree;
}

Forest twin_trees(std::span<const int> line, std::optional<int> root) {
    const auto size = static_cast<int>(line.size());
    std::vector<int> rest(line.begin(), line.end());
    if (root) std::erase(rest, *root);
    if (rest.size() == 1) return {chain(line, *root)};

    // The second tree starts one place later, so its leaves are the first one's inner nodes.
    Forest twins = {root ? Tree(size, *root) : binary_tree(line), Tree(size, root.value_or(rest.front()))};
    if (root) {
        add_binary(twins[0], rest, *root);
        twins[1].add(rest.front(), *root);
    }
    add_binary(twins[1], std::span(rest).subspan(1), rest.front());
    return twins;
}

Tree virtual_tree(const Cabling& cabling, int root, int tiers) {
    return VirtualTreeBuilder(cabling, root).build(tiers);
}

}  // namespace yuba::schedule

#include "schedule/disjoint_trees.h"

#include <deque>

namespace yuba::schedule {
namespace {

using topology::Vertex;

// The trees grow breadth first, a cable each in turn. One that is shut in takes a cable from another, which enters
// that node by a free one instead. If even that fails, the smallest tree gives way.
class Grove {
public:
    Grove(const topology::Graph& cables, Vertex root) : cables_(cables), root_(root) {
        size_t count = max_strands / 2;  // an allreduce has two strands for each
        for (Vertex node = 0; node < cables.size(); ++node) count = std::min(count, cables.neighbours(node).size());
        trees_.assign(count, {std::vector<Vertex>(cables.size(), outside)});
        for (Sapling& tree : trees_) enter(tree, root, root);
    }

    void grow() {
        while (!std::ranges::all_of(trees_, [&](const Sapling& tree) { return tree.size == cables_.size(); })) {
            bool grew = false;
            for (Sapling& tree : trees_) grew |= extend(tree) || break_out(tree);
            if (!grew) trees_.erase(std::ranges::min_element(trees_, {}, &Sapling::size));
        }
    }

    [[nodiscard]] Forest forest() const {
        Forest forest;
        for (const Sapling& sapling : trees_) {
            Tree& tree = forest.emplace_back(cables_.size(), root_);
            for (size_t index = 0; index < tree.from_the_top().size(); ++index) {
                const auto node = static_cast<Vertex>(tree.from_the_top()[index]);
                for (const Vertex next : cables_.neighbours(node)) {
                    if (sapling.parents[next] == node) tree.add(static_cast<int>(next), static_cast<int>(node));
                }
            }
        }
        return forest;
    }

private:
    static constexpr Vertex outside = topology::unreachable;

    struct Sapling {
        std::vector<Vertex> parents;  // the root is its own
        std::deque<Vertex> frontier{};
        Vertex size = 0;

        [[nodiscard]] bool has(Vertex node) const { return parents[node] != outside; }
    };

    static void enter(Sapling& tree, Vertex node, Vertex parent) {
        tree.parents[node] = parent;
        tree.frontier.push_back(node);
        ++tree.size;
    }

    Sapling* user_of(Vertex from, Vertex to) {
        const auto user = std::ranges::find_if(trees_, [&](const Sapling& tree) { return tree.parents[to] == from; });
        return user == trees_.end() ? nullptr : &*user;
    }

    [[nodiscard]] bool is_beneath(const Sapling& tree, Vertex node, Vertex top) const {
        while (node != top && node != root_) node = tree.parents[node];
        return node == top;
    }

    bool extend(Sapling& tree) {
        for (; !tree.frontier.empty(); tree.frontier.pop_front()) {
            const Vertex from = tree.frontier.front();
            for (const Vertex to : cables_.neighbours(from)) {
                if (tree.has(to) || user_of(from, to) != nullptr) continue;
                enter(tree, to, from);
                return true;
            }
        }
        return false;
    }

    // Frees the cable, by moving its user to another into the same node, and that one's user likewise.
    bool clear(Vertex from, Vertex to, std::vector<Vertex>& tried) {
        tried.push_back(from);
        Sapling* user = user_of(from, to);
        if (user == nullptr) return true;
        for (const Vertex other : cables_.neighbours(to)) {
            if (std::ranges::count(tried, other) != 0 || !user->has(other) || is_beneath(*user, other, to)) continue;
            if (!clear(other, to, tried)) continue;
            user->parents[to] = other;
            return true;
        }
        return false;
    }

    bool break_out(Sapling& tree) {
        const Vertex size_before = tree.size;
        for (Vertex to = 0; to < cables_.size() && tree.size < cables_.size(); ++to) {
            std::vector<Vertex> tried;
            for (const Vertex from : cables_.neighbours(to)) {
                if (!tree.has(to) && tree.has(from) && clear(from, to, tried)) enter(tree, to, from);
            }
        }
        return tree.size != size_before;
    }

    const topology::Graph& cables_;
    Vertex root_;
    std::vector<Sapling> trees_;
};

}  // namespace

Forest disjoint_trees(const topology::Graph& cables, int root) {
    Grove grove(cables, root);
    grove.grow();
    return grove.forest();
}

}  // namespace yuba::schedule

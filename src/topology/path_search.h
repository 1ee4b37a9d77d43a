#pragma once

#include <memory_resource>
#include <optional>
#include <unordered_map>

#include "topology/channels.h"

namespace yuba::topology {

// Searches from one node over the working links. It keeps state only for the vertices that it meets, and on a shape it
// heads for the target (A*), so a near target costs little on a large machine.
class PathSearch {
public:
    enum class Aim { least_cost, fewest_networks };

    // With no target, run() reaches all that it can. The first two arguments must outlive the search.
    PathSearch(const Channels& channels, const Faults& faults, NodeId source, std::optional<NodeId> target);

    // True if it reached the target.
    bool run(Aim aim = Aim::least_cost);
    [[nodiscard]] bool has_reached(NodeId node) const;
    // Without its networks.
    [[nodiscard]] Path path_to(NodeId node) const;

    // Bars the links of a path from the source, unless one of them is barred already.
    bool reserve(const Path& path);
    // As many link-disjoint paths to the target as there are, of least total cost: a minimum-cost flow by successive
    // shortest paths. They lack their networks.
    std::vector<Path> disjoint_paths();
    // How many of a node's links work and are not reserved.
    [[nodiscard]] size_t free_links(NodeId node) const;

private:
    using Vertex = Channels::Vertex;
    using Cost = Channels::Cost;
    using Arc = Channels::Arc;

    struct Label {
        Cost estimate = 0;  // of the cost left; each run sharpens it, which keeps all reduced costs from going negative
        unsigned run = 0;   // the one that the fields below belong to
        bool settled = false;
        bool has_used_link = false;
        Cost distance = 0;
        unsigned network = 0;
        Channels::Rank rank = 0;
        Vertex previous = 0;
        Arc arc{};
    };
    struct Candidate {
        Cost distance;
        Cost estimate;
        unsigned network;
        Channels::Rank rank;
        Vertex vertex;

        auto operator<=>(const Candidate&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    static constexpr Vertex reserved = UINT32_MAX;

    Label& label_of(Vertex vertex, NodeId member);
    void offer(Vertex tail, const Label& from, const Arc& arc, Aim aim);
    void use_link(Port link, Vertex user, Vertex one_end, Vertex other_end);
    [[nodiscard]] std::optional<Vertex> user_of(Port link) const;
    void augment();
    Path take_path();
    void append(Path& path, Vertex tail, const Arc& arc) const;

    const Channels& channels_;
    const Faults& faults_;
    NodeId source_;
    std::optional<NodeId> target_;
    Coordinates goal_{};
    unsigned run_ = 0;
    std::pmr::monotonic_buffer_resource memory_;
    std::pmr::unordered_map<Vertex, Label> labels_{&memory_};
    // By a link's index: the vertex from which flow enters it, or `reserved`.
    std::pmr::unordered_map<size_t, Vertex> users_{&memory_};
    std::vector<Candidate> heap_;
    std::vector<Label*> settled_;
};

}  // namespace yuba::topology

#include "topology/path_search.h"

#include <tuple>

namespace yuba::topology {

PathSearch::PathSearch(const Channels& channels, const Faults& faults, NodeId source, std::optional<NodeId> target)
    : channels_(channels), faults_(faults), source_(source), target_(target) {
    if (target && channels.fabric().shape()) goal_ = channels.fabric().shape()->coordinates(*target);
}

PathSearch::Label& PathSearch::label_of(Vertex vertex, NodeId member) {
    const auto [place, is_new] = labels_.try_emplace(vertex);
    if (is_new && target_) place->second.estimate = channels_.least_cost(vertex, member, goal_);
    return place->second;
}

bool PathSearch::run(Aim aim) {
    Label& start = label_of(source_, source_);
    start.run = ++run_;
    start.settled = false;
    heap_.assign(1, {0, 0, 0, 0, source_});
    settled_.clear();
    while (!heap_.empty()) {
        std::ranges::pop_heap(heap_, std::greater{});
        const Vertex vertex = heap_.back().vertex;
        heap_.pop_back();
        Label& label = labels_.at(vertex);
        if (label.settled) continue;
        label.settled = true;
        settled_.push_back(&label);
        if (vertex == target_) return true;
        channels_.for_each_working_arc(vertex, faults_, [&](const Arc& arc) { offer(vertex, label, arc, aim); });
    }
    return false;
}

// Among equals, the search goes on from the vertex nearest the target, and prefers turns that keep their network.
void PathSearch::offer(Vertex tail, const Label& from, const Arc& arc, Aim aim) {
    Cost cost = channels_.cost(arc.port);
    if (const std::optional<Vertex> user = from.has_used_link ? user_of(arc.link) : std::nullopt) {
        if (*user != arc.head) return;
        cost = -cost;  // it takes back flow that runs the other way
    }
    Label& to = label_of(arc.head, arc.port.node);
    if (to.run == run_ && to.settled) return;

    unsigned network = from.network;
    Channels::Rank rank = from.rank;
    if (!channels_.is_switch(tail)) {
        rank = channels_.rank(arc.port);
        if (tail != source_) network = Channels::network_after(network, from.rank, rank);
    }
    const Cost distance =
        aim == Aim::least_cost ? from.distance + cost + to.estimate - from.estimate : (Cost{network} << 32) + rank;
    if (to.run == run_ && std::tie(distance, network, rank) >= std::tie(to.distance, to.network, to.rank)) return;
    to = {to.estimate, run_, false, to.has_used_link, distance, network, rank, tail, arc};
    heap_.push_back({distance, to.estimate, network, rank, arc.head});
    std::ranges::push_heap(heap_, std::greater{});
}

bool PathSearch::has_reached(NodeId node) const {
    const auto found = labels_.find(node);
    return found != labels_.end() && found->second.run == run_ && found->second.settled;
}

void PathSearch::append(Path& path, Vertex tail, const Arc& arc) const {
    if (channels_.is_switch(tail)) {
        path.back().node = arc.head;
        path.back().arrives_by = arc.port.number;
    } else {
        path.push_back({arc.head, arc.port.number, channels_.fabric().link(arc.port).peer.number});
    }
}

Path PathSearch::path_to(NodeId node) const {
    std::vector<const Label*> trail;
    for (Vertex vertex = node; vertex != source_; vertex = trail.back()->previous) trail.push_back(&labels_.at(vertex));
    std::ranges::reverse(trail);
    Path path;
    path.reserve(trail.size());
    for (const Label* label : trail) append(path, label->previous, label->arc);
    return path;
}

std::optional<PathSearch::Vertex> PathSearch::user_of(Port link) const {
    const auto found = users_.find(channels_.index(link));
    return found == users_.end() ? std::nullopt : std::optional(found->second);
}

void PathSearch::use_link(Port link, Vertex user, Vertex one_end, Vertex other_end) {
    users_[channels_.index(link)] = user;
    for (const Vertex end : {one_end, other_end}) label_of(end, link.node).has_used_link = true;
}

bool PathSearch::reserve(const Path& path) {
    std::vector<Arc> arcs;
    NodeId node = source_;
    for (const Hop& hop : path) {
        for (const Port port : {Port{node, hop.leaves_by}, Port{hop.node, hop.arrives_by}}) {
            arcs.push_back(channels_.arc(port, channels_.fabric().link(port)));
            if (user_of(arcs.back().link)) return false;
        }
        node = hop.node;
    }
    for (const Arc& arc : arcs) use_link(arc.link, reserved, arc.port.node, arc.head);
    return true;
}

size_t PathSearch::free_links(NodeId node) const {
    size_t count = 0;
    channels_.for_each_working_arc(node, faults_, [&](const Arc& arc) { count += user_of(arc.link) ? 0 : 1; });
    return count;
}

void PathSearch::augment() {
    for (Vertex vertex = *target_; vertex != source_;) {
        const Label& label = labels_.at(vertex);
        const bool took_back = users_.erase(channels_.index(label.arc.link)) > 0;
        if (!took_back) use_link(label.arc.link, label.previous, label.previous, vertex);
        vertex = label.previous;
    }
    const Cost total = labels_.at(*target_).distance;
    for (Label* label : settled_) label->estimate += total - label->distance;
}

// A flow of least cost has no cycle, so any way along it is free of loops. Where paths cross, this one takes the
// channel that keeps its network, if there is one.
Path PathSearch::take_path() {
    Path path;
    Channels::Rank last = 0;
    for (Vertex vertex = source_; vertex != target_;) {
        const auto price = [&](const Arc& arc) {
            const Channels::Rank rank = channels_.rank(arc.port);
            return std::pair(Channels::network_after(0, last, rank), rank);
        };
        std::optional<Arc> best;
        channels_.for_each_working_arc(vertex, faults_, [&](const Arc& arc) {
            if (user_of(arc.link) == vertex && (!best || price(arc) < price(*best))) best = arc;
        });
        const Arc arc = best.value();
        users_.erase(channels_.index(arc.link));
        append(path, vertex, arc);
        if (!channels_.is_switch(vertex)) last = channels_.rank(arc.port);
        vertex = arc.head;
    }
    return path;
}

std::vector<Path> PathSearch::disjoint_paths() {
    // Knowing the bound spares a last, vain search of the whole fabric.
    const size_t bound = std::min(free_links(source_), free_links(target_.value()));
    size_t count = 0;
    for (; count < bound && run(); count++) augment();
    std::vector<Path> paths(count);
    for (Path& path : paths) path = take_path();
    return paths;
}

}  // namespace yuba::topology

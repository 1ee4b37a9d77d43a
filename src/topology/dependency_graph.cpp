#include "topology/dependency_graph.h"

namespace yuba::topology {
namespace {

constexpr uint32_t port_numbers = max_ports + 1;
static_assert(uint64_t{max_shape_nodes} * port_numbers * max_networks - 1 <= UINT32_MAX);

uint32_t key_of(const VirtualChannel& channel) {
    return (channel.port.node * port_numbers + channel.port.number) * max_networks + channel.network;
}

VirtualChannel channel_of(uint32_t key) {
    const uint32_t port = key / max_networks;
    return {{port / port_numbers, static_cast<PortNumber>(port % port_numbers)}, key % max_networks};
}

}  // namespace

void DependencyGraph::add(NodeId from, const Path& path) {
    std::vector<Key>* waiting = nullptr;
    for (const Hop& hop : path) {
        const Key key = key_of({{from, hop.leaves_by}, std::min<unsigned>(hop.network, last_network_)});
        if (waiting != nullptr) {
            const auto place = std::ranges::lower_bound(*waiting, key);
            if (place == waiting->end() || *place != key) {
                waiting->insert(place, key);
                dependencies_++;
            }
        }
        waiting = &successors_[key];
        from = hop.node;
    }
}

std::vector<VirtualChannel> DependencyGraph::find_cycle() const {
    std::unordered_map<Key, bool> is_on_trail;  // of each channel seen
    std::vector<std::pair<Key, size_t>> trail;  // with the number of its successors tried
    for (const auto& entry : successors_) {
        if (is_on_trail.emplace(entry.first, true).second) trail.emplace_back(entry.first, 0);
        while (!trail.empty()) {
            auto& [key, tried] = trail.back();
            const std::vector<Key>& successors = successors_.at(key);
            if (tried == successors.size()) {
                is_on_trail[key] = false;
                trail.pop_back();
                continue;
            }
            const Key next = successors[tried++];
            const auto [seen, is_new] = is_on_trail.emplace(next, true);
            if (is_new) {
                trail.emplace_back(next, 0);
            } else if (seen->second) {
                std::vector<VirtualChannel> cycle;
                for (const Key member : shortest_cycle_through(next)) cycle.push_back(channel_of(member));
                return cycle;
            }
        }
    }
    return {};
}

// The cycle that a depth-first search finds is often too long to read.
std::vector<DependencyGraph::Key> DependencyGraph::shortest_cycle_through(Key start) const {
    std::unordered_map<Key, Key> previous;
    std::vector<Key> queue = {start};
    for (size_t done = 0; !previous.contains(start); done++) {
        for (const Key next : successors_.at(queue[done])) {
            if (previous.emplace(next, queue[done]).second) queue.push_back(next);
        }
    }
    std::vector<Key> cycle = {previous.at(start)};
    while (cycle.back() != start) cycle.push_back(previous.at(cycle.back()));
    std::ranges::reverse(cycle);
    std::rotate(cycle.begin(), std::ranges::min_element(cycle), cycle.end());
    return cycle;
}

}  // namespace yuba::topology

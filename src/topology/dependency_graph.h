#pragma once

#include <unordered_map>
#include <vector>

#include "topology/router.h"

namespace yuba::topology {

struct VirtualChannel {
    Port port;
    unsigned network = 0;
};

// Dally's channel dependency graph: data that holds one channel of a path may wait for the next. Traffic on a set of
// paths cannot deadlock if the graph has no cycle.
class DependencyGraph {
public:
    // Networks from `virtual_channels` - 1 up share one channel.
    explicit DependencyGraph(unsigned virtual_channels = max_networks) : last_network_(virtual_channels - 1) {}

    void add(NodeId from, const Path& path);

    [[nodiscard]] size_t channels() const { return successors_.size(); }
    [[nodiscard]] size_t dependencies() const { return dependencies_; }
    // Each waits for the next, and the last for the first. Empty if there is no cycle.
    [[nodiscard]] std::vector<VirtualChannel> find_cycle() const;

private:
    using Key = uint32_t;

    [[nodiscard]] std::vector<Key> shortest_cycle_through(Key start) const;

    unsigned last_network_;
    std::unordered_map<Key, std::vector<Key>> successors_;  // each list is sorted
    size_t dependencies_ = 0;
};

}  // namespace yuba::topology

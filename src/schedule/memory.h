#pragma once

#include <map>
#include <tuple>

#include "schedule/method.h"
#include "topology/cost_model.h"

namespace yuba::schedule {

// What has been worked out for a Network, and would take too long to work out for every plan.
struct Memory {
    // For one byte. The key goes on with the tiers, whether order is kept, and whether speeds count.
    std::map<std::tuple<Task, Algorithm, int, bool, bool>, topology::Cost> costs;
    // The key goes on with the tiers, whether order is kept, and the root.
    std::map<std::tuple<Algorithm, int, bool, int>, std::shared_ptr<const Forest>> forests;
    // By node.
    std::map<std::tuple<Algorithm, int>, std::shared_ptr<const Flow>> flows;
    std::vector<int> shifts;
};

// Memory stays bounded however many roots a program uses.
template <typename Key, typename Value, typename Make>
std::shared_ptr<const Value> recall(std::map<Key, std::shared_ptr<const Value>>& kept, const Key& key, int nodes,
                                    const Make& make) {
    constexpr size_t most_nodes_kept = 64 * 1024;
    if (const auto found = kept.find(key); found != kept.end()) return found->second;
    if (kept.size() * nodes > most_nodes_kept) kept.clear();
    return kept[key] = std::make_shared<const Value>(make());
}

}  // namespace yuba::schedule

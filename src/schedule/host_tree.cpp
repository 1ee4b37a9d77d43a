#include "schedule/host_tree.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace yuba::schedule {
namespace {

enum class Level { cache, numa_node, host };

std::vector<std::vector<int>> form_groups(std::span<const host::Locality> members, const std::vector<int>& speakers,
                                          Level level) {
    std::vector<std::vector<int>> groups;
    std::map<std::pair<int, int>, size_t> open_group;
    for (const int speaker : speakers) {
        const host::Locality& place = members[speaker];
        const std::pair key(level == Level::host ? 0 : place.numa_node, level == Level::cache ? place.cache : 0);
        const auto [open, is_first] = open_group.try_emplace(key);
        if (is_first || groups[open->second].size() == HostTree::max_group) {
            open->second = groups.size();
            groups.emplace_back();
        }
        groups[open->second].push_back(speaker);
    }
    return groups;
}

}  // namespace

HostTree make_host_tree(std::span<const host::Locality> members, int member, bool single_root) {
    HostTree tree;
    std::vector<int> speakers(members.size());
    std::iota(speakers.begin(), speakers.end(), 0);
    for (const Level level : {Level::cache, Level::numa_node, Level::host}) {
        for (auto groups = form_groups(members, speakers, level);
             groups.size() < speakers.size() && (single_root || groups.size() > 1);
             groups = form_groups(members, speakers, level)) {
            speakers.clear();
            for (const std::vector<int>& group : groups) {
                speakers.push_back(group.front());
                if (group.front() == member) tree.children.insert(tree.children.end(), group.begin() + 1, group.end());
                if (std::find(group.begin() + 1, group.end(), member) != group.end()) tree.parent = group.front();
            }
        }
    }
    if (!tree.parent) tree.summit = speakers;
    return tree;
}

}  // namespace yuba::schedule

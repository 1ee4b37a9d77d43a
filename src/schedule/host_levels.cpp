#include "schedule/host_levels.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace yuba::schedule {
namespace {

enum class Nearness { cache, numa_node, host };

std::vector<std::vector<int>> form_circles(std::span<const host::Locality> members, const std::vector<int>& speakers,
                                           Nearness nearness) {
    std::map<std::pair<int, int>, std::vector<int>> neighbourhoods;
    for (const int speaker : speakers) {
        const host::Locality& place = members[speaker];
        neighbourhoods[{nearness == Nearness::host ? 0 : place.numa_node,
                        nearness == Nearness::cache ? place.cache : 0}]
            .push_back(speaker);
    }
    std::vector<std::vector<int>> circles;
    for (const auto& [place, neighbours] : neighbourhoods) {
        const size_t count = (neighbours.size() + max_circle - 1) / max_circle;
        const auto start_of = [&, &all = neighbours](size_t circle) {
            return all.begin() + static_cast<ptrdiff_t>(all.size() * circle / count);
        };
        for (size_t circle = 0; circle < count; ++circle) circles.emplace_back(start_of(circle), start_of(circle + 1));
    }
    return circles;
}

}  // namespace

std::vector<Level> make_host_levels(std::span<const host::Locality> members, int member, int root) {
    std::vector<Level> levels;
    std::vector<int> speakers(members.size());
    std::iota(speakers.begin(), speakers.end(), 0);
    for (const Nearness nearness : {Nearness::cache, Nearness::numa_node, Nearness::host}) {
        for (auto circles = form_circles(members, speakers, nearness); circles.size() < speakers.size();
             circles = form_circles(members, speakers, nearness)) {
            Level& level = levels.emplace_back();
            speakers.clear();
            for (const std::vector<int>& circle : circles) {
                speakers.push_back(std::ranges::binary_search(circle, root) ? root : circle.front());
                level.widest = std::max(level.widest, circle.size());
                if (circle.size() > 1) level.narrowest = std::min(level.narrowest, circle.size());
                if (!std::ranges::binary_search(circle, member)) continue;
                level.circle = circle;
                level.speaker = speakers.back();
            }
            std::ranges::sort(speakers);
        }
    }
    return levels;
}

}  // namespace yuba::schedule

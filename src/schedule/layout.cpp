#include "schedule/layout.h"

#include <algorithm>
#include <unordered_map>

namespace yuba::schedule {

Layout::Layout(std::span<const Seat> seats, int rank, const topology::Fabric* fabric, const Settings& settings)
    : settings_(settings), rank_(rank) {
    std::unordered_map<uint64_t, int> node_of_host;
    std::vector<Site> node_sites;
    std::vector<Site> rank_sites;
    for (const Seat& seat : seats) {
        const auto [entry, is_new] = node_of_host.try_emplace(seat.site.host, node_count());
        const int node = entry->second;
        if (is_new) {
            ranks_of_.emplace_back();
            node_sites.push_back(seat.site);
        }
        is_in_rank_order_ &= node + 1 == node_count();
        ranks_of_[node].push_back(size());
        node_of_.push_back(node);
        rank_sites.push_back(seat.site);
    }
    for (const int member : members()) localities_.push_back(seats[member].locality);
    of_nodes_ = std::make_shared<Network>(fabric, std::move(node_sites));
    of_ranks_ = node_count() == size() ? of_nodes_ : std::make_shared<Network>(fabric, std::move(rank_sites));
}

int Layout::member_of(int rank) const {
    return static_cast<int>(std::ranges::lower_bound(members(), rank) - members().begin());
}

}  // namespace yuba::schedule

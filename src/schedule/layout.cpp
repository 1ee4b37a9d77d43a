#include "schedule/layout.h"

#include <algorithm>
#include <unordered_map>

namespace yuba::schedule {

Layout::Layout(std::span<const Seat> seats, int rank, const topology::Fabric* fabric, const Settings& settings)
    : Layout(seats, rank, fabric, settings, true) {}

Layout::Layout(std::span<const Seat> seats, int rank, const topology::Fabric* fabric, const Settings& settings,
               bool groups_by_host)
    : seats_(seats.begin(), seats.end()), fabric_(fabric), settings_(settings), rank_(rank) {
    std::unordered_map<uint64_t, int> node_of_host;
    std::vector<Site> node_sites;
    for (const Seat& seat : seats) {
        const auto [entry, is_new] = node_of_host.try_emplace(groups_by_host ? seat.site.host : size(), node_count());
        const int node = entry->second;
        if (is_new) {
            ranks_of_.emplace_back();
            node_sites.push_back(seat.site);
        }
        is_in_rank_order_ &= node + 1 == node_count();
        ranks_of_[node].push_back(size());
        node_of_.push_back(node);
    }
    for (const int member : members()) localities_.push_back(seats[member].locality);
    network_ = std::make_shared<Network>(fabric, std::move(node_sites));
}

const Layout& Layout::ungrouped() const {
    if (node_count() == size()) return *this;
    if (!ungrouped_) ungrouped_ = std::make_shared<Layout>(Layout(seats_, rank_, fabric_, settings_, false));
    return *ungrouped_;
}

int Layout::member_of(int rank) const {
    return static_cast<int>(std::ranges::lower_bound(members(), rank) - members().begin());
}

}  // namespace yuba::schedule

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/settings.h"
#include "host/locality.h"
#include "schedule/network.h"

namespace yuba::schedule {

// Where a rank runs.
struct Seat {
    Site site;
    host::Locality locality;
};

// A communicator's ranks by host, as one of them sees it. The ranks of a host form a node; nodes are numbered in the
// order of their first ranks.
class Layout {
public:
    // Keeps the references. `fabric` is null on a plain network.
    Layout(std::span<const Seat> seats, int rank, const topology::Fabric* fabric, const Settings& settings);

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] int size() const { return static_cast<int>(node_of_.size()); }
    [[nodiscard]] int rank() const { return rank_; }

    [[nodiscard]] int node_count() const { return static_cast<int>(ranks_of_.size()); }
    [[nodiscard]] int node_of(int rank) const { return node_of_[rank]; }
    [[nodiscard]] std::span<const int> ranks_of(int node) const { return ranks_of_[node]; }
    // Whether each node's ranks are consecutive, so that combining node by node keeps the order of ranks.
    [[nodiscard]] bool is_in_rank_order() const { return is_in_rank_order_; }

    // The ranks of this rank's node. A member's number is its place here.
    [[nodiscard]] std::span<const int> members() const { return ranks_of(node_of(rank_)); }
    [[nodiscard]] int member_of(int rank) const;
    [[nodiscard]] std::span<const host::Locality> localities() const { return localities_; }

    [[nodiscard]] const Network& network() const { return *network_; }
    // The same ranks, each as a node of its own. Like the network, this is for one thread at a time.
    [[nodiscard]] const Layout& ungrouped() const;

private:
    Layout(std::span<const Seat> seats, int rank, const topology::Fabric* fabric, const Settings& settings,
           bool groups_by_host);

    std::vector<Seat> seats_;
    const topology::Fabric* fabric_;
    const Settings& settings_;
    int rank_;
    std::vector<int> node_of_;
    std::vector<std::vector<int>> ranks_of_;
    bool is_in_rank_order_ = true;
    std::vector<host::Locality> localities_;
    std::shared_ptr<const Network> network_;
    mutable std::shared_ptr<const Layout> ungrouped_;
};

}  // namespace yuba::schedule

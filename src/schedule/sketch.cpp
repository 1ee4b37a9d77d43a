#include "schedule/sketch.h"

namespace yuba::schedule {
namespace {

constexpr topology::CostModel assumed;
// What looks like one switch is often several, and hosts that are far apart then share the links between them.
constexpr double toll_of_distance = 1.1;

}  // namespace

Sketch::Sketch(const Cabling& cabling, bool heeds_speeds)
    : cabling_(cabling),
      links_a_host_(first_cable + cabling.most_cables()),
      cable_seconds_(assumed.seconds_a_byte(heeds_speeds ? cabling.cable_speed() : 0)),
      switch_seconds_(assumed.seconds_a_byte(heeds_speeds ? cabling.switch_speed() : 0)),
      // The last link is all cables as one.
      ledger_(assumed, cabling.size(), cabling.size() * links_a_host_ + 1) {
    for (int node = 0; node < cabling.size(); ++node) hosts_ += cabling.host_of(node) == node ? 1 : 0;
}

void Sketch::add(int from, int to, double bytes, double stands_for) {
    const int sender = cabling_.host_of(from);
    const int receiver = cabling_.host_of(to);
    if (sender == receiver) {
        occupy(to, from_memory, bytes * assumed.combining_seconds);
        return ledger_.add_message(from, to, 0, bytes);
    }

    const std::span<const topology::Vertex> neighbours = cabling_.cables().neighbours(sender);
    const size_t cable = std::ranges::find(neighbours, receiver) - neighbours.begin();
    const bool is_cabled = cable < neighbours.size();
    const unsigned hops = is_cabled ? 1 : cabling_.hops_between(sender, receiver);
    const double seconds = bytes * cable_seconds_;
    // As for the router, a slow link counts as long.
    const bool are_cables_quicker =
        (is_cabled || cabling_.has_relayed_ways()) && hops * cable_seconds_ <= switch_seconds_;
    if (!are_cables_quicker && cabling_.share_a_switch(sender, receiver)) {
        const Lattice& lattice = cabling_.lattice(Order::any);
        const int apart = std::abs(lattice.place_of(from) - lattice.place_of(to));
        const double toll = apart == 1 || apart == lattice.size() - 1 ? 1 : toll_of_distance;
        occupy(sender, to_switch, toll * bytes * switch_seconds_);
        occupy(receiver, from_switch, toll * bytes * switch_seconds_);
        return ledger_.add_message(from, to, 1, bytes);
    }

    if (is_cabled) {
        occupy(sender, first_cable + cable, seconds);
    } else {
        longest_relayed_time_ = std::max(longest_relayed_time_, seconds);
    }
    const double share = seconds / std::max(cabling_.most_cables(), 1);
    occupy(sender, to_any_cable, share);
    occupy(receiver, from_any_cable, share);
    messages_ += stands_for;
    cable_time_ += stands_for * hops * seconds;
    ledger_.add_message(from, to, hops, bytes);
}

void Sketch::end_round(uint64_t times, bool combines) {
    // One message from each host goes along one axis, and many reach all cables.
    const double cables = std::clamp(messages_, hosts_, hosts_ * std::max(cabling_.most_cables(), 1));
    if (longest_relayed_time_ > 0) occupy(cabling_.size(), 0, std::max(cable_time_ / cables, longest_relayed_time_));
    messages_ = cable_time_ = longest_relayed_time_ = 0;
    ledger_.end_round(times, combines);
}

}  // namespace yuba::schedule

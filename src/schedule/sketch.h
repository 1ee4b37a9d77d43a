#pragma once

#include "schedule/traffic.h"
#include "topology/cost_model.h"

namespace yuba::schedule {

// The cost model without a router, which would take too long in a running job and depends on the links' speeds. It
// knows each cable and each port on a switch, and spreads relayed traffic evenly over the cables.
class Sketch final : public Meter {
public:
    Sketch(const Cabling& cabling, bool heeds_speeds);

    void add(int from, int to, double bytes, double stands_for) override;
    void end_round(uint64_t times, bool combines) override;
    [[nodiscard]] bool takes_samples() const override { return true; }

    [[nodiscard]] topology::Cost cost() const { return ledger_.cost(); }

private:
    // Each node has these links, and then its cables.
    enum Link : size_t { from_memory, to_switch, from_switch, to_any_cable, from_any_cable, first_cable };

    void occupy(int node, size_t link, double seconds) { ledger_.occupy(node * links_a_host_ + link, seconds); }

    const Cabling& cabling_;
    size_t links_a_host_;
    double cable_seconds_;  // for a byte
    double switch_seconds_;
    topology::Ledger ledger_;
    double hosts_ = 0;

    // In this round, of the messages that are not on a switch.
    double messages_ = 0;
    double cable_time_ = 0;
    double longest_relayed_time_ = 0;
};

}  // namespace yuba::schedule

#include "topology/cost_model.h"

#include <utility>

#include "topology/channels.h"

namespace yuba::topology {

CostMeter::CostMeter(const Router& router, const CostModel& model)
    : router_(router),
      model_(model),
      loads_(router.channels().count() * (router.fabric().switch_count() > 0 ? 2 : 1)) {}

CostMeter::Load& CostMeter::load_of(Port port, bool is_inward) {
    return loads_[router_.channels().index(port) + (is_inward ? loads_.size() / 2 : 0)];
}

void CostMeter::add_load(Port port, bool is_inward, uint64_t bytes) {
    Load& load = load_of(port, is_inward);
    if (load.in_round == 0 && bytes > 0) used_in_round_.emplace_back(port, is_inward);
    load.in_round += bytes;
}

void CostMeter::add(NodeId from, const Path& path, uint64_t bytes) {
    const Fabric& fabric = router_.fabric();
    const bool has_switches = fabric.switch_count() > 0;
    for (const Hop& hop : path) {
        const Port out{from, hop.leaves_by};
        add_load(out, false, bytes);
        if (has_switches && fabric.link(out).is_switch()) add_load({hop.node, hop.arrives_by}, true, bytes);
        from = hop.node;
    }
    round_.messages++;
    round_.hops += path.size();
    round_.longest_path = std::max(round_.longest_path, path.size());
}

void CostMeter::end_round(uint64_t times) {
    const Estimate round = std::exchange(round_, {});
    if (round.longest_path == 0) return;
    double busy = 0;
    for (const auto& [port, is_inward] : used_in_round_) {
        const BitsPerSecond stated = router_.fabric().speed(port);
        const double seconds_a_byte = 8 / static_cast<double>(stated != 0 ? stated : model_.default_speed);
        Load& load = load_of(port, is_inward);
        busy = std::max(busy, static_cast<double>(load.in_round) * seconds_a_byte);
        load.in_all += std::exchange(load.in_round, 0) * times;
        const double seconds = static_cast<double>(load.in_all) * seconds_a_byte;
        if (!estimate_.busiest || seconds > estimate_.busiest->seconds) {
            estimate_.busiest = {port, is_inward, load.in_all, seconds};
        }
    }
    used_in_round_.clear();

    const double latency = model_.message_seconds + model_.relay_seconds * static_cast<double>(round.longest_path - 1);
    estimate_.rounds += times;
    estimate_.messages += round.messages * times;
    estimate_.hops += round.hops * times;
    estimate_.longest_path = std::max(estimate_.longest_path, round.longest_path);
    estimate_.seconds += (latency + busy) * static_cast<double>(times);
}

}  // namespace yuba::topology

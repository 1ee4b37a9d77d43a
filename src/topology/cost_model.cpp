#include "topology/cost_model.h"

#include <cmath>
#include <utility>

#include "topology/channels.h"

namespace yuba::topology {

double Cost::seconds(size_t pieces) const {
    const auto count = static_cast<double>(pieces);
    return waiting + moving / count + (count - 1) * (most_handling + most_moving / count);
}

size_t Cost::quickest_pieces() const {
    if (moving <= most_moving || most_handling <= 0) return 1;
    return std::max(size_t{1}, static_cast<size_t>(std::llround(std::sqrt((moving - most_moving) / most_handling))));
}

void Ledger::Tally::add(size_t index, double amount) {
    if (in_round_[index] == 0) used_in_round_.push_back(index);
    in_round_[index] += amount;
}

double Ledger::Tally::end_round(double times) {
    double most_in_round = 0;
    for (const size_t index : used_in_round_) {
        most_in_round = std::max(most_in_round, in_round_[index]);
        in_all_[index] += std::exchange(in_round_[index], 0) * times;
        if (in_all_[index] > most()) largest_ = index;
    }
    used_in_round_.clear();
    return most_in_round;
}

Ledger::Ledger(const CostModel& model, size_t hosts, size_t links)
    : model_(model), links_(std::max(links, size_t{1})), messages_(2 * hosts), combining_(hosts) {}

void Ledger::add_message(size_t from, size_t to, size_t hops, double bytes) {
    constexpr double weight_in_shared_memory = 0.05;
    const double weight = hops == 0 ? weight_in_shared_memory : 1;
    messages_.add(2 * from, weight);
    messages_.add(2 * to + 1, weight);
    combining_.add(to, bytes * model_.combining_seconds);
    longest_path_ = std::max(longest_path_, hops);
}

bool Ledger::end_round(uint64_t times, bool combines) {
    const auto repeats = static_cast<double>(times);
    const double combining_repeats = combines ? repeats : 0;
    cost_.moving += repeats * links_.end_round(repeats) + combining_repeats * combining_.end_round(combining_repeats);
    const double messages = messages_.end_round(repeats);
    cost_.waiting += repeats * messages * model_.handling_seconds();
    if (const auto hops = static_cast<double>(std::exchange(longest_path_, 0)); hops > 0) {
        const double on_the_way = model_.message_seconds - model_.handling_seconds();
        cost_.waiting += repeats * (on_the_way + model_.relay_seconds * (hops - 1));
    }
    return messages > 0;
}

Cost Ledger::cost() const {
    return {cost_.waiting, cost_.moving, messages_.most() * model_.handling_seconds(),
            links_.most() + combining_.most()};
}

// Each port is two links: the way out, and then the way in from a switch.
CostMeter::CostMeter(const Router& router, const CostModel& model)
    : router_(router),
      model_(model),
      ports_(router.channels().count()),
      ledger_(model, router.fabric().size(), ports_.size() * (router.fabric().switch_count() > 0 ? 2 : 1)) {}

void CostMeter::occupy(Port port, bool is_inward, double bytes) {
    const size_t index = router_.channels().index(port);
    ports_[index] = port;
    ledger_.occupy(index + (is_inward ? ports_.size() : 0),
                   bytes * model_.seconds_a_byte(router_.fabric().speed(port)));
}

void CostMeter::add(NodeId from, const Path& path, double bytes, double stands_for) {
    if (path.empty()) return;
    ledger_.add_message(from, path.back().node, path.size(), bytes);
    const Fabric& fabric = router_.fabric();
    const bool has_switches = fabric.switch_count() > 0;
    for (const Hop& hop : path) {
        const Port out{from, hop.leaves_by};
        occupy(out, false, bytes);
        if (has_switches && fabric.link(out).is_switch()) occupy({hop.node, hop.arrives_by}, true, bytes);
        from = hop.node;
    }
    messages_in_round_ += stands_for;
    hops_in_round_ += stands_for * static_cast<double>(path.size());
    counts_.longest_path = std::max(counts_.longest_path, path.size());
}

void CostMeter::end_round(uint64_t times, bool combines) {
    if (!ledger_.end_round(times, combines)) return;
    counts_.rounds += times;
    counts_.messages += std::llround(std::exchange(messages_in_round_, 0)) * times;
    counts_.hops += std::llround(std::exchange(hops_in_round_, 0)) * times;
}

Estimate CostMeter::estimate(size_t pieces) const {
    Estimate estimate = counts_;
    estimate.messages *= pieces;
    estimate.hops *= pieces;
    estimate.seconds = ledger_.cost().seconds(pieces);
    const double busy = ledger_.seconds_of_busiest_link();
    if (busy == 0) return estimate;
    const Port port = ports_[ledger_.busiest_link() % ports_.size()];
    const double bytes = busy / model_.seconds_a_byte(router_.fabric().speed(port));
    estimate.busiest = {port, ledger_.busiest_link() >= ports_.size(), static_cast<uint64_t>(std::llround(bytes)),
                        busy};
    return estimate;
}

}  // namespace yuba::topology

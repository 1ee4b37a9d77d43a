#include "topology/cost_model.h"

#include <cmath>
#include <utility>

#include "topology/channels.h"

namespace yuba::topology {

double Cost::seconds(size_t pieces) const {
    const auto count = static_cast<double>(pieces);
    return waiting + moving / count + (count - 1) * (busiest_host + busiest_link / count);
}

size_t Cost::quickest_pieces() const {
    if (moving <= busiest_link || busiest_host <= 0) return 1;
    return std::max(size_t{1}, static_cast<size_t>(std::llround(std::sqrt((moving - busiest_link) / busiest_host))));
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
    : model_(model), links_(std::max(links, size_t{1})), messages_(2 * hosts), received_bytes_(hosts) {}

void Ledger::add_message(size_t from, size_t to, size_t hops, double bytes) {
    messages_.add(2 * from, 1);
    messages_.add(2 * to + 1, 1);
    received_bytes_.add(to, bytes);
    longest_path_ = std::max(longest_path_, hops);
}

bool Ledger::end_round(uint64_t times, bool combines) {
    const auto repeats = static_cast<double>(times);
    const double busy = links_.end_round(repeats);
    const double messages = messages_.end_round(repeats);
    const double received = received_bytes_.end_round(repeats);
    const auto hops = static_cast<double>(std::exchange(longest_path_, 0));
    if (hops == 0) return false;
    cost_.waiting += repeats * (model_.message_seconds + model_.relay_seconds * (hops - 1) +
                                model_.handling_seconds() * (messages - 1));
    cost_.moving += repeats * (busy + (combines ? received * model_.combining_seconds : 0));
    return true;
}

Cost Ledger::cost() const {
    return {cost_.waiting, cost_.moving, links_.most(), messages_.most() * model_.handling_seconds()};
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
    const Cost cost = ledger_.cost();
    Estimate estimate = counts_;
    estimate.messages *= pieces;
    estimate.hops *= pieces;
    estimate.seconds = cost.seconds(pieces);
    if (cost.busiest_link == 0) return estimate;
    const Port port = ports_[ledger_.busiest_link() % ports_.size()];
    const double bytes = cost.busiest_link / model_.seconds_a_byte(router_.fabric().speed(port));
    estimate.busiest = {port, ledger_.busiest_link() >= ports_.size(), static_cast<uint64_t>(std::llround(bytes)),
                        cost.busiest_link};
    return estimate;
}

}  // namespace yuba::topology

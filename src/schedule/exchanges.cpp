#include "schedule/exchanges.h"

#include "schedule/flow_steps.h"
#include "schedule/memory.h"
#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// Cables crossed, along each axis forward and then backward. Half way round, routes go both ways.
std::vector<double> loads_of_shift(const Lattice& lattice, int shift) {
    std::vector<double> loads;
    for (const Lattice::Axis& axis : lattice.axes()) {
        const int ahead = axis.position(shift);
        const int behind = axis.length - ahead;
        const double share = ahead == behind ? 0.5 : 1;
        loads.insert(loads.end(), {ahead <= behind ? share * ahead : 0, behind <= ahead ? share * behind : 0});
    }
    return loads;
}

// Each next shift is the one, of a few, that leaves no direction of any axis far ahead of the others.
std::vector<int> balanced_shifts(const Lattice& lattice) {
    constexpr ptrdiff_t candidates = 32;
    std::vector<std::vector<double>> loads;
    std::vector<double> totals(2 * lattice.axes().size());
    for (int shift = 0; shift < lattice.size(); ++shift) {
        loads.push_back(loads_of_shift(lattice, shift));
        for (size_t way = 0; way < totals.size(); ++way) totals[way] += loads.back()[way];
    }
    std::vector<int> shifts(lattice.size() - 1);
    std::iota(shifts.begin(), shifts.end(), 1);
    // Stirred by the golden ratio, so that any few of them are of all kinds.
    std::ranges::sort(shifts, {}, [](int shift) { return static_cast<uint32_t>(shift) * 0x9E3779B9U; });

    std::vector<double> done(totals.size());
    const auto spread_after = [&](int shift) {
        double least = 1;
        double most = 0;
        for (size_t way = 0; way < totals.size(); ++way) {
            const double progress = (done[way] + loads[shift][way]) / totals[way];
            least = std::min(least, progress);
            most = std::max(most, progress);
        }
        return most - least;
    };
    for (auto next = shifts.begin(); next != shifts.end(); ++next) {
        const auto end = next + std::min(candidates, shifts.end() - next);
        std::iter_swap(next, std::ranges::min_element(next, end, {}, spread_after));
        for (size_t way = 0; way < totals.size(); ++way) done[way] += loads[*next][way];
    }
    return shifts;
}

// Enough to cover the latency of short messages, and for every link to have a next one waiting. That takes several for
// a cable, which far shifts hold much longer than near ones.
size_t shifts_ahead(const Cabling& cabling, std::span<const Region> outgoing) {
    constexpr size_t least_bytes_ahead = 512 * 1024;
    const size_t for_links = std::max(2, 8 * cabling.most_cables());
    return std::max(for_links, least_bytes_ahead / (total_size(outgoing) / outgoing.size() + 1));
}

}  // namespace

void exchange_pairwise(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming) {
    const Cabling& cabling = party.network.cabling();
    const Lattice& lattice = cabling.lattice(Order::any);
    std::vector<int>& shifts = party.network.memory().shifts;
    if (shifts.empty()) shifts = balanced_shifts(lattice);

    std::vector<Builder::Transfer> receives;
    for (const int shift : shifts) {
        const int from = lattice.moved(party.node, shift, -1);
        receives.push_back(party.builder.receive(party.ranks[from], incoming[from]));
    }
    const size_t ahead = shifts_ahead(cabling, outgoing);
    for (size_t index = 0; index < shifts.size(); ++index) {
        const int to = lattice.moved(party.node, shifts[index]);
        if (index >= ahead && outgoing[to].size != 0) party.builder.await(receives[index - ahead]);
        party.builder.send(party.ranks[to], outgoing[to]);
    }
}

void exchange_by_bruck(const Party& party, std::span<const Region> outgoing, std::span<const Region> incoming) {
    const Lattice& lattice = party.network.cabling().lattice(Order::any);
    const int place = lattice.place_of(party.node);
    const size_t size = outgoing.front().size;
    // A block keeps its index, which is the shift from its sender to its receiver.
    std::vector<Region> held(lattice.size());
    for (int shift = 1; shift < lattice.size(); ++shift) held[shift] = outgoing[lattice.moved(party.node, shift)];
    for (const auto& [axis, distance] : bruck_steps(lattice)) {
        std::vector<int> moving;
        std::vector<Region> blocks;
        for (int shift = 1; shift < lattice.size(); ++shift) {
            if (axis.position(shift) / distance % 2 == 0) continue;
            moving.push_back(shift);
            blocks.push_back(held[shift]);
        }
        send_together(party, lattice.node_at(axis.shifted(place, distance)), blocks);
        const Region packed = party.builder.scratch(moving.size() * size);
        party.builder.receive(party.ranks[lattice.node_at(axis.shifted(place, -distance))], packed);
        for (size_t index = 0; index < moving.size(); ++index) held[moving[index]] = packed.part(index * size, size);
    }
    for (int shift = 1; shift < lattice.size(); ++shift) {
        party.builder.copy(incoming[lattice.moved(party.node, shift, -1)], held[shift]);
    }
}

}  // namespace yuba::schedule

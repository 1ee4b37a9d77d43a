#include "schedule/doubling.h"

#include <bit>

namespace yuba::schedule {
namespace {

// By positions on the axis. Those beyond a power of two pair up with a neighbour first, which acts for both.
std::vector<Meeting> meetings_on_axis(int length, int own) {
    // On a ring of three, all are neighbours.
    if (length == 3) return {{{(own + 1) % 3, (own + 2) % 3}, {0, 1, 2}}};

    const int rounds = static_cast<int>(std::bit_width(static_cast<unsigned>(length))) - 1;
    const int pairs = length - (1 << rounds);
    const bool is_paired = own < 2 * pairs;
    // If there are pairs, they meet before the rounds and after them.
    const int margin = pairs == 0 ? 0 : 1;
    std::vector<Meeting> meetings(rounds + 2 * margin);
    if (is_paired && own % 2 == 1) {
        meetings.front().listeners = {own - 1};
        meetings.back().operands = {own - 1};
        return meetings;
    }
    if (is_paired) {
        meetings.front().operands = {own, own + 1};
        meetings.back().listeners = {own + 1};
    }
    const int player = is_paired ? own / 2 : own - pairs;
    for (int round = 0; round < rounds; ++round) {
        const int other = player ^ (1 << round);
        const int peer = other < pairs ? 2 * other : other + pairs;
        meetings[margin + round] = {{peer}, {std::min(own, peer), std::max(own, peer)}};
    }
    return meetings;
}

}  // namespace

std::vector<Meeting> doubling_meetings(const Lattice& lattice, int node) {
    const int place = lattice.place_of(node);
    std::vector<Meeting> meetings;
    for (const Lattice::Axis& axis : lattice.axes()) {
        for (Meeting& meeting : meetings_on_axis(axis.length, axis.position(place))) {
            for (int& listener : meeting.listeners) listener = lattice.node_at(axis.at(place, listener));
            for (int& operand : meeting.operands) operand = lattice.node_at(axis.at(place, operand));
            meetings.push_back(std::move(meeting));
        }
    }
    return meetings;
}

void allreduce_by_doubling(const Party& party, const Lattice& lattice, Region input, Region output) {
    Builder& builder = party.builder;
    Region value = input;
    for (const Meeting& meeting : doubling_meetings(lattice, party.node)) {
        for (const int listener : meeting.listeners) builder.send(party.ranks[listener], value);
        if (meeting.operands.empty()) continue;
        std::vector<Region> operands;
        for (const int node : meeting.operands) {
            if (node == party.node) {
                operands.push_back(value);
            } else {
                operands.push_back(meeting.operands.size() == 1 ? output : builder.scratch(value.size));
                builder.receive(party.ranks[node], operands.back());
            }
        }
        if (operands.size() == 3) {
            const Region spare = operands[0] == value ? operands[1] : operands[0];
            builder.combine(spare, operands[0], operands[1]);
            operands = {spare, operands[2]};
        }
        if (operands.size() == 2) builder.combine(output, operands[0], operands[1]);
        value = output;
    }
}

void scan_by_doubling(const Party& party, Region input, Region output, bool is_exclusive) {
    Builder& builder = party.builder;
    const int after = party.network.size() - 1 - party.node;
    // Over the `distance` nodes that end with this one.
    Region with_own = input;
    const Region store = is_exclusive ? builder.scratch(input.size) : output;
    for (int distance = 1; distance < party.network.size(); distance *= 2) {
        if (distance <= after) builder.send(party.ranks[party.node + distance], with_own);
        if (distance > party.node) continue;
        const Region before = builder.scratch(input.size);
        builder.receive(party.ranks[party.node - distance], before);
        if (!is_exclusive || 2 * distance <= after) builder.combine(store, before, with_own);
        with_own = store;
        if (is_exclusive) distance == 1 ? builder.copy(output, before) : builder.combine(output, before, output);
    }
    if (!is_exclusive) builder.copy(output, with_own);
}

}  // namespace yuba::schedule

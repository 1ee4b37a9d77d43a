#include "schedule/gates.h"

#include <bit>

namespace yuba::schedule::inline gates {
namespace {

// From here on, a slice takes longer to move than a step takes to start.
constexpr size_t least_slice_bytes = 64 * 1024;
// Doubling puts N log N messages on the network and the tree 2 N, which outweighs its second half on many hosts.
constexpr int most_doubling_nodes = 256;

Step send_to(int peer) { return {.send = {peer}}; }
Step receive_from(int peer, Merge merge) { return {.receive = {peer}, .merge = merge}; }

// The nodes beyond a power of two pair up with a neighbour first, which acts for both.
std::vector<Step> doubling(int nodes, int node) {
    const int players = static_cast<int>(std::bit_floor(static_cast<unsigned>(nodes)));
    const int pairs = nodes - players;
    const bool paired = node < 2 * pairs;
    if (paired && node % 2 == 1) return {{.send = {node - 1}}, receive_from(node - 1, Merge::replace)};

    std::vector<Step> steps;
    if (paired) steps.push_back(receive_from(node + 1, Merge::ours_first));
    const int player = paired ? node / 2 : node - pairs;
    for (int distance = 1; distance < players; distance *= 2) {
        const int other = player ^ distance;
        const int peer = other < pairs ? 2 * other : other + pairs;
        steps.push_back({{peer}, {peer}, other < player ? Merge::theirs_first : Merge::ours_first});
    }
    if (paired) steps.push_back(send_to(node + 1));
    return steps;
}

// The partial result runs from the first node to the last, and the whole one back.
std::vector<Step> ring(int nodes, int node) {
    std::vector<Step> steps;
    if (node > 0) steps.push_back(receive_from(node - 1, Merge::theirs_first));
    if (node + 1 < nodes) steps.insert(steps.end(), {send_to(node + 1), receive_from(node + 1, Merge::replace)});
    if (node > 0) steps.push_back(send_to(node - 1));
    return steps;
}

// Each subtree is a run of nodes with its root in the middle, so operands stay in order. The left half is never the
// shorter, so it is heard last and told first.
std::vector<Step> tree(int nodes, int node) {
    const auto root_of = [](int first, int end) { return first == end ? Transfer::nobody : first + (end - first) / 2; };
    int first = 0;
    int end = nodes;
    int parent = Transfer::nobody;
    for (int root = root_of(first, end); root != node; root = root_of(first, end)) {
        parent = root;
        if (node < root) {
            end = root;
        } else {
            first = root + 1;
        }
    }
    const int left = root_of(first, node);
    const int right = root_of(node + 1, end);

    std::vector<Step> steps;
    if (right != Transfer::nobody) steps.push_back(receive_from(right, Merge::ours_first));
    if (left != Transfer::nobody) steps.push_back(receive_from(left, Merge::theirs_first));
    if (parent != Transfer::nobody) steps.insert(steps.end(), {send_to(parent), receive_from(parent, Merge::replace)});
    if (left != Transfer::nobody) steps.push_back(send_to(left));
    if (right != Transfer::nobody) steps.push_back(send_to(right));
    return steps;
}

// Every slice goes round twice: once to be reduced, and once to be handed out.
std::vector<Step> sliced_ring(int nodes, int node) {
    const auto back = [&](int distance) { return (node + 2 * nodes - distance) % nodes; };
    std::vector<Step> steps;
    steps.reserve(2 * static_cast<size_t>(nodes));
    for (int step = 0; step < 2 * (nodes - 1); ++step) {
        steps.push_back({{back(-1), back(step)},
                         {back(1), back(step + 1)},
                         step < nodes - 1 ? Merge::theirs_first : Merge::replace});
    }
    return steps;
}

void mark_own_input(Schedule& schedule) {
    std::vector<bool> written(schedule.slices);
    for (Step& step : schedule.steps) {
        step.send.own_input = !written[step.send.slice];
        step.receive.own_input = !written[step.receive.slice];
        if (step.receive.peer != Transfer::nobody) written[step.receive.slice] = true;
    }
}

}  // namespace

Algorithm choose_algorithm(GateChoice choice, int nodes, size_t bytes) {
    switch (choice) {
        case GateChoice::doubling: return Algorithm::doubling;
        case GateChoice::ring: return Algorithm::ring;
        case GateChoice::tree: return Algorithm::tree;
        case GateChoice::automatic: break;
    }
    if (bytes / nodes >= least_slice_bytes) return Algorithm::sliced_ring;
    return nodes <= most_doubling_nodes ? Algorithm::doubling : Algorithm::tree;
}

Schedule make_schedule(Algorithm algorithm, int nodes, int node) {
    Schedule schedule;
    switch (algorithm) {
        case Algorithm::doubling: schedule.steps = doubling(nodes, node); break;
        case Algorithm::ring: schedule.steps = ring(nodes, node); break;
        case Algorithm::tree: schedule.steps = tree(nodes, node); break;
        case Algorithm::sliced_ring: schedule = {nodes, sliced_ring(nodes, node)}; break;
    }
    mark_own_input(schedule);
    return schedule;
}

}  // namespace yuba::schedule::inline gates

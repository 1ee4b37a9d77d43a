#include "schedule/traffic.h"

#include <boost/range/adaptor/reversed.hpp>

#include "schedule/doubling.h"

namespace yuba::schedule {
namespace {

class Player {
public:
    Player(const Network& network, const Method& method, double bytes, Meter& meter)
        : network_(network),
          cabling_(network.cabling()),
          method_(method),
          bytes_(bytes),
          block_(bytes / network.size()),
          meter_(meter) {}

    void play(int root) {
        const Task task = method_.task;
        if (method_.algorithm == Algorithm::doubling) return task == Task::scan ? scan() : doubling();
        if (method_.algorithm == Algorithm::pairwise) return pairwise();
        if (task == Task::alltoall) return bruck_alltoall();

        const bool goes_up = task == Task::reduce || task == Task::reduce_scatter || task == Task::gather;
        const bool goes_both_ways = task == Task::allreduce;
        const std::vector<Round> rounds = method_.follows_trees() ? down_trees(root) : along_flow();
        if (goes_up || goes_both_ways || task == Task::scan) {
            for (const Round& round : boost::adaptors::reverse(rounds)) {
                for (const Hop& hop : round.hops) meter_.add(hop.to, hop.from, hop.bytes, round.stands_for);
                meter_.end_round(round.times, task != Task::gather);
            }
        }
        if (goes_up || task == Task::scan) return;
        for (const Round& round : rounds) {
            for (const Hop& hop : round.hops) meter_.add(hop.from, hop.to, hop.bytes, round.stands_for);
            meter_.end_round(round.times, false);
        }
    }

private:
    struct Hop {
        int from;
        int to;
        double bytes;
    };
    struct Round {
        std::vector<Hop> hops;
        uint64_t times = 1;
        double stands_for = 1;
    };

    // Children on cables of their own are told at once, and the others one after another.
    [[nodiscard]] std::vector<Round> down_trees(int root) const {
        const std::shared_ptr<const Forest> forest = forest_of(network_, method_, root);
        std::vector<Round> rounds;
        for (const Tree& tree : *forest) {
            const std::vector<int> children(tree.from_the_top().begin() + 1, tree.from_the_top().end());
            std::vector<double> loads(network_.size(), bytes_ / static_cast<double>(forest->size()));
            if (!method_.is_pipelined()) {
                std::ranges::fill(loads, block_);
                for (const int child : boost::adaptors::reverse(children)) loads[tree.parent_of(child)] += loads[child];
            }
            std::vector<size_t> informed_after(network_.size());
            std::vector<size_t> turns(network_.size());
            for (const int child : children) {
                const int parent = tree.parent_of(child);
                const bool takes_turn =
                    method_.algorithm != Algorithm::direct && !cabling_.cables().joins(parent, child);
                const size_t round = informed_after[parent] + (takes_turn ? turns[parent]++ : 0);
                if (round >= rounds.size()) rounds.resize(round + 1);
                rounds[round].hops.push_back({parent, child, loads[child]});
                informed_after[child] = round + 1;
            }
        }
        return rounds;
    }

    [[nodiscard]] std::vector<Round> along_flow() const {
        if (method_.algorithm == Algorithm::flood) return flood();
        std::vector<Round> rounds;
        if (method_.algorithm == Algorithm::sliced_ring) {
            const std::vector<int>& tour = cabling_.tour(Order::any);
            Round& round = rounds.emplace_back(Round{{}, tour.size() - 1});
            for (size_t index = 0; index < tour.size(); ++index) {
                round.hops.push_back({tour[index], tour[(index + 1) % tour.size()], block_});
            }
            return rounds;
        }
        const Lattice& lattice = cabling_.lattice(Order::any);
        for (const BruckStep& step : bruck_steps(lattice)) {
            Round& round = rounds.emplace_back();
            for (int place = 0; place < lattice.size(); ++place) {
                round.hops.push_back({lattice.node_at(step.axis.shifted(place, step.distance)), lattice.node_at(place),
                                      block_ * step.width() * step.axis.stride});
            }
        }
        return rounds;
    }

    // A node's cables bring it only what it asks for, so a few nodes tell the cost: those with the fewest cables.
    [[nodiscard]] std::vector<Round> flood() const {
        constexpr size_t most_blocks_followed = 512;
        std::vector<int> sample = cabling_.tour(Order::any);
        std::ranges::stable_sort(sample, {}, [&](int node) { return cabling_.cables().neighbours(node).size(); });
        sample.resize(std::clamp(most_blocks_followed / sample.size(), size_t{1}, sample.size()));
        const double stands_for = network_.size() / static_cast<double>(sample.size());
        std::vector<Round> rounds;
        for (const int node : sample) {
            const Flow flow = flood_flow(cabling_, node, false);
            if (flow.stages.size() > rounds.size()) rounds.resize(flow.stages.size(), {{}, 1, stands_for});
            for (size_t stage = 0; stage < flow.stages.size(); ++stage) {
                for (const Flow::Bundle& bundle : flow.stages[stage].arrivals) {
                    int grains = 0;
                    for (const Flow::Part& part : bundle.parts) grains += part.end_grain - part.first_grain;
                    rounds[stage].hops.push_back({bundle.peer, node, block_ * grains / flow.grains});
                }
            }
        }
        return rounds;
    }

    void doubling() {
        std::vector<std::vector<Meeting>> meetings(network_.size());
        for (int node = 0; node < network_.size(); ++node) {
            meetings[node] = doubling_meetings(cabling_.lattice(method_.order), node);
        }
        for (size_t round = 0; round < meetings[0].size(); ++round) {
            for (int node = 0; node < network_.size(); ++node) {
                for (const int listener : meetings[node][round].listeners) meter_.add(node, listener, bytes_, 1);
            }
            meter_.end_round(1, true);
        }
    }

    void scan() {
        for (int distance = 1; distance < network_.size(); distance *= 2) {
            for (int node = distance; node < network_.size(); ++node) meter_.add(node - distance, node, bytes_, 1);
            meter_.end_round(1, true);
        }
    }

    // Its shifts overlap, so they count as one round.
    void pairwise() {
        std::vector<int> receivers;
        for (int node = 0; node < network_.size(); ++node) {
            if (!meter_.takes_samples() || cabling_.host_of(node) == 0) receivers.push_back(node);
        }
        const double stands_for = network_.size() / static_cast<double>(receivers.size());
        for (int from = 0; from < network_.size(); ++from) {
            for (const int to : receivers) {
                if (from != to) meter_.add(from, to, block_, stands_for);
            }
        }
        meter_.end_round(1, method_.task == Task::reduce_scatter);
    }

    // Packing a block costs about as much as combining it.
    void bruck_alltoall() {
        const Lattice& lattice = cabling_.lattice(Order::any);
        for (const auto& [axis, distance] : bruck_steps(lattice)) {
            int moving = 0;
            for (int position = 0; position < axis.length; ++position) moving += position / distance % 2;
            for (int place = 0; place < lattice.size(); ++place) {
                meter_.add(lattice.node_at(place), lattice.node_at(axis.shifted(place, distance)),
                           bytes_ * moving / axis.length, 1);
            }
            meter_.end_round(1, true);
        }
    }

    const Network& network_;
    const Cabling& cabling_;
    const Method& method_;
    double bytes_;
    double block_;
    Meter& meter_;
};

}  // namespace

void play(const Network& network, const Method& method, int root, double bytes, Meter& meter) {
    Player(network, method, bytes, meter).play(root);
}

}  // namespace yuba::schedule

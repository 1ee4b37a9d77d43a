#include <bit>
#include <set>

#include "fabrics.h"
#include "proof.h"
#include "schedule/choice.h"
#include "schedule/disjoint_trees.h"
#include "schedule/traffic.h"
#include "seats.h"

namespace yuba::test {
namespace {

using schedule::Network;
using schedule::Order;
using schedule::Tree;

Network network_of(const Seats& seats, const topology::Fabric* fabric) {
    std::vector<schedule::Site> sites;
    for (const schedule::Seat& seat : seats) sites.push_back(seat.site);
    return {fabric, sites};
}

int depth_of(const Tree& tree, int node) { return node == tree.root() ? 0 : 1 + depth_of(tree, tree.parent_of(node)); }

// Returns the depth of the deepest.
int expect_disjoint_spanning_trees(const schedule::Forest& forest, const topology::Graph& cables) {
    std::set<std::pair<int, int>> used;
    int depth = 0;
    for (const Tree& tree : forest) {
        EXPECT_EQ(std::set(tree.from_the_top().begin(), tree.from_the_top().end()).size(), cables.size());
        for (const int node : std::span(tree.from_the_top()).subspan(1)) {
            EXPECT_TRUE(cables.joins(node, tree.parent_of(node)));
            EXPECT_TRUE(used.emplace(tree.parent_of(node), node).second);
        }
        depth = std::max(depth, depth_of(tree, tree.from_the_top().back()));
    }
    return depth;
}

TEST(DisjointTrees, AreAsManyAsTheCablesOfATorusAllowAndShallow) {
    Random random(1);
    for (const auto& [shape, cables, diameter] :
         {std::tuple("2x3x2", 4, 3), std::tuple("ring:9", 2, 4), std::tuple("8x8", 4, 8), std::tuple("3x3x3", 6, 3),
          std::tuple("4x4x4", 6, 6), std::tuple("8x1x8x2x3x2", 8, 11)}) {
        for (const Fault fault : {Fault::none, Fault::node, Fault::cable}) {
            SCOPED_TRACE(fmt::format("{} with fault {}", shape, static_cast<int>(fault)));
            const topology::Fabric fabric = with_fault(shape, fault, random);
            const Network network = network_of(on_working_nodes(fabric), &fabric);
            for (int turn = 0; turn < 3; ++turn) {
                const auto root = static_cast<int>(random.below(network.size()));
                const schedule::Forest forest = schedule::disjoint_trees(network.cabling().cables(), root);
                EXPECT_EQ(forest.size(), fault == Fault::none ? cables : cables - 1);
                EXPECT_LE(expect_disjoint_spanning_trees(forest, network.cabling().cables()), 2 * diameter + 2);
            }
        }
    }
}

TEST(DisjointTrees, AreNoMoreThanTheNarrowestCutAllows) {
    for (topology::Vertex bridges = 1; bridges <= 3; ++bridges) {
        // Two cliques of five.
        topology::Graph cables(10);
        for (topology::Vertex node = 0; node < 10; ++node) {
            for (topology::Vertex other = node / 5 * 5; other < node; ++other) cables.join(node, other);
            if (node < bridges) cables.join(node, node + 5);
        }
        for (int root = 0; root < 10; ++root) {
            const schedule::Forest forest = schedule::disjoint_trees(cables, root);
            EXPECT_EQ(forest.size(), bridges);
            expect_disjoint_spanning_trees(forest, cables);
        }
    }
}

TEST(TwinTrees, GiveNoNodeMoreThanTwoChildrenInAll) {
    for (int count = 3; count <= 70; ++count) {
        const schedule::Lattice line(count);
        const schedule::Forest twins = schedule::twin_trees(line.nodes(), count / 3);
        for (int node = 0; node < count; ++node) {
            EXPECT_LE(twins.at(0).children_of(node).size() + twins.at(1).children_of(node).size(), 2U) << count;
            for (const Tree& tree : twins) EXPECT_LE(depth_of(tree, node), std::bit_width(unsigned(count)) + 1);
        }
    }
}

TEST(VirtualTree, EntersEachChassisAtItsCentreWithinTheDepth) {
    const topology::Fabric fabric = topology::Fabric::from_shape("chassis:15");
    const Network network = network_of(on_working_nodes(fabric), &fabric);
    constexpr int root = 1;
    // The root's left and right take two of the other 14 chassis, and with d tiers each carries 2^d - 1 in all.
    for (const auto& [tiers, on_root] : {std::pair(1, 12), std::pair(2, 3), std::pair(3, 0), std::pair(9, 0)}) {
        const Settings settings =
            settings_with({{"algorithms", "virtual_tree"}, {"virtual_tree_depth", std::to_string(tiers)}});
        const schedule::Method method = choose_method(network, settings, Task::broadcast, Order::any, 8);
        const Tree tree = forest_of(network, method, root)->front();
        EXPECT_EQ(tree.children_of(root).size(), 2 + on_root);
        for (int node = 0; node < network.size(); ++node) {
            EXPECT_LE(depth_of(tree, node), 2 * tiers + 1);
            if (fabric.host_name(node).starts_with("center")) {
                EXPECT_EQ(tree.children_of(node).size(), node == root ? 2 + on_root : 2);
            } else {
                EXPECT_EQ(tree.parent_of(node), node / 3 * 3 + 1);
                EXPECT_LE(tree.children_of(node).size(), 1U);
            }
        }
    }
}

Algorithm chosen(const topology::Fabric& fabric, Task task, Order order, size_t bytes,
                 const std::map<std::string, std::string>& settings = {}) {
    const Network network = network_of(on_working_nodes(fabric), &fabric);
    return choose_method(network, settings_with(settings), task, order, bytes).algorithm;
}

TEST(Choice, SuitsTheSizeAndTheFabric) {
    using enum Algorithm;
    constexpr size_t large = 64 << 20;
    const topology::Fabric plain = topology::Fabric::from_shape("switch:16");
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::any, 8), doubling);
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::any, large), sliced_ring);
    EXPECT_EQ(chosen(plain, Task::allgather, Order::any, 128), bruck);
    EXPECT_EQ(chosen(plain, Task::alltoall, Order::any, 128), bruck);
    EXPECT_EQ(chosen(plain, Task::alltoall, Order::any, large), pairwise);

    const topology::Fabric group = cabled("2x3x2", "200mbit", 20'000'000);
    EXPECT_EQ(chosen(group, Task::broadcast, Order::any, 8), virtual_tree);
    EXPECT_EQ(chosen(group, Task::broadcast, Order::any, 1 << 20), disjoint_trees);
    EXPECT_EQ(chosen(group, Task::allgather, Order::any, large), flood);
    EXPECT_EQ(chosen(group, Task::alltoall, Order::any, large), pairwise);
    EXPECT_EQ(chosen(topology::Fabric::from_shape("chassis:9"), Task::allreduce, Order::fixed, 1 << 20), virtual_tree);
}

TEST(Choice, FollowsTheSettingsUnlessThatWouldLoseTheOrder) {
    using enum Algorithm;
    const topology::Fabric plain = topology::Fabric::from_shape("switch:4");
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::any, 1 << 30, {{"gates", "doubling"}}), doubling);
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::any, 8, {{"gates", "tree"}, {"algorithms", "flood"}}), flood);
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::any, 8, {{"gates", "tree"}, {"algorithms", "direct"}}), tree);
    EXPECT_EQ(chosen(plain, Task::allreduce, Order::ranks, 8, {{"algorithms", "flood"}}), doubling);
}

TEST(Choice, ReadsListsOfAlgorithms) {
    const ForcedAlgorithms forced = settings_with({{"algorithms", " Ring, BCAST = binomial ,scan=auto\r"}}).algorithms;
    EXPECT_EQ(forced, (ForcedAlgorithms{Algorithm::binomial, Algorithm::ring, Algorithm::ring}));
    const auto complaint = [](const char* text) { return error_of([&] { settings_with({{"algorithms", text}}); }); };
    EXPECT_TRUE(complaint("scan=flood").ends_with("gives scan one of auto, doubling, ring"));
    EXPECT_NE(complaint("cast=ring").find("among bcast, reduce"), std::string::npos);
    for (const char* text : {"rung", "ring,,flood", "=", "bcast=", "bcast=ring=ring"}) EXPECT_NE(complaint(text), "");
    for (const char* text : {"0", "33", "-1", "deep"}) {
        EXPECT_THROW(settings_with({{"virtual_tree_depth", text}}), Error);
    }
}

TEST(Choice, HeedsSpeedsOnlyWhereTheOrderOfOperandsIsFree) {
    const topology::Fabric quick_cables = cabled("4x3", "100G", 10'000'000);
    const topology::Fabric quick_switch = cabled("4x3", "10mbit", 100'000'000'000);
    int differences = 0;
    for (const Task task : {Task::reduce, Task::allreduce, Task::reduce_scatter}) {
        for (size_t bytes = 8; bytes < 1 << 28; bytes *= 4) {
            EXPECT_EQ(chosen(quick_cables, task, Order::fixed, bytes), chosen(quick_switch, task, Order::fixed, bytes));
            differences +=
                chosen(quick_cables, task, Order::any, bytes) != chosen(quick_switch, task, Order::any, bytes);
        }
    }
    EXPECT_GT(differences, 0);
}

TEST(Choice, GivesUpStripingOnlyWhereItFillsAllCables) {
    const topology::Fabric group = topology::Fabric::from_shape("2x3x2");
    const auto is_frugal = [&](size_t hosts, const char* algorithm) {
        Seats seats = on_working_nodes(group);
        seats.resize(hosts);
        const Settings settings = settings_with({{"algorithms", algorithm}});
        const schedule::Plan plan = Cast(seats, &group, settings).plans_for({schedule::Collective::broadcast, 8})[0];
        return std::ranges::any_of(plan.lanes.front(), &schedule::Step::is_frugal);
    };
    EXPECT_TRUE(is_frugal(12, "disjoint_trees"));
    EXPECT_FALSE(is_frugal(12, "ring"));
    EXPECT_FALSE(is_frugal(6, "disjoint_trees"));
}

class PairMeter final : public schedule::Meter {
public:
    void add(int from, int to, double bytes, double /*stands_for*/) override { in_round_[{from, to}] += bytes; }
    void end_round(uint64_t times, bool /*combines*/) override {
        for (const auto& [pair, bytes] : std::exchange(in_round_, {}))
            totals[pair] += bytes * static_cast<double>(times);
    }
    [[nodiscard]] bool takes_samples() const override { return false; }

    std::map<std::pair<int, int>, double> totals;

private:
    std::map<std::pair<int, int>, double> in_round_;
};

void expect_traffic_of_plans(const Seats& seats, const topology::Fabric* fabric, Task task, Algorithm algorithm) {
    SCOPED_TRACE(fmt::format("{}={}", name_of(task), name_of(algorithm)));
    const Settings settings = settings_with({{"algorithms", std::string(name_of(algorithm))}});
    const Case call{.collective = collectives_of(task).front(), .elements = 2640, .root = 3};
    const size_t bytes = call.elements * call.element_size * (task >= Task::reduce_scatter ? seats.size() : 1);
    const Network network = network_of(seats, fabric);
    PairMeter meter;
    play(network, choose_method(network, settings, task, task == Task::scan ? Order::ranks : Order::any, bytes),
         call.root, static_cast<double>(bytes), meter);

    const std::vector<schedule::Plan> plans = Cast(seats, fabric, settings).plans_for(call);
    for (int rank = 0; rank < std::ssize(plans); ++rank) {
        for (const std::vector<schedule::Step>& lane : plans[rank].lanes) {
            for (const schedule::Step& step : lane) {
                if (step.action != schedule::Action::send) continue;
                meter.totals[{rank, step.peer}] -= static_cast<double>(step.first.size);
            }
        }
    }
    for (const auto& [pair, rest] : meter.totals) ASSERT_NEAR(rest, 0, 0.5) << pair.first << " to " << pair.second;
}

TEST(Traffic, IsWhatThePlansSend) {
    Random random(2);
    const topology::Fabric group = topology::Fabric::from_shape("2x3x2");
    for (size_t task = 0; task < task_names.size(); ++task) {
        for (const Algorithm algorithm : algorithms_for(static_cast<Task>(task))) {
            expect_traffic_of_plans(on_hosts_of_their_own(11), nullptr, static_cast<Task>(task), algorithm);
            expect_traffic_of_plans(shuffled(on_working_nodes(group), random), &group, static_cast<Task>(task),
                                    algorithm);
        }
    }
}

}  // namespace
}  // namespace yuba::test

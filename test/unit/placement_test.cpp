#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "error_of.h"
#include "topology/drawing.h"
#include "topology/rank_map.h"
#include "topology/rank_placement.h"
#include "topology/virtual_torus.h"

namespace yuba::topology {
namespace {

using Extent = std::vector<uint32_t>;
using Pairs = std::vector<std::pair<size_t, size_t>>;

// The oracles work from coordinates and plain arithmetic, not from Grid's edges or the fabric's links.
Pairs neighbours_in(const Extent& extent, bool periodic = true) {
    const size_t size = std::reduce(extent.begin(), extent.end(), size_t{1}, std::multiplies());
    Pairs pairs;
    size_t stride = size;
    for (const uint32_t length : extent) {
        stride /= length;
        for (size_t from = 0; from < size && length > 1; ++from) {
            const size_t at = from / stride % length;
            if (periodic || at + 1 < length) pairs.emplace_back(from, from - at * stride + (at + 1) % length * stride);
        }
    }
    return pairs;
}

uint32_t steps_between(const Shape& shape, NodeId one, NodeId other) {
    uint32_t steps = 0;
    for (size_t axis = shape.dimensions(); axis-- > 0;) {
        const auto [length, wraps] = shape.axes()[axis];
        const uint32_t apart = std::max(one % length, other % length) - std::min(one % length, other % length);
        steps += wraps ? std::min(apart, length - apart) : apart;
        one /= length;
        other /= length;
    }
    return steps;
}

struct Machine {
    Fabric fabric;
    Faults faults{};
    std::set<std::pair<NodeId, NodeId>> cut{};

    void cut_cable(Port port) {
        if (!fabric.link(port).is_cable()) return;
        faults.fail(port);
        cut.insert(std::minmax(port.node, fabric.link(port).peer.node));
    }

    [[nodiscard]] bool has_cable(NodeId one, NodeId other) const {
        return steps_between(*fabric.shape(), one, other) == 1 && !cut.contains(std::minmax(one, other)) &&
               !faults.has(one) && !faults.has(other);
    }

    [[nodiscard]] uint32_t hops(NodeId from, NodeId to) const {
        if (has_cable(from, to)) return 1;
        std::map<NodeId, uint32_t> reached = {{from, 0}};
        std::vector<NodeId> queue = {from};
        for (size_t next = 0; !reached.contains(to); ++next) {
            const NodeId node = queue.at(next);
            for (NodeId other = 0; other < fabric.size(); ++other) {
                if (has_cable(node, other) && reached.emplace(other, reached[node] + 1).second) queue.push_back(other);
            }
        }
        return reached[to];
    }

    // Also checks that the nodes are distinct and work.
    [[nodiscard]] uint32_t longest(const VirtualTorus& torus, bool periodic = true) const {
        EXPECT_EQ(std::set(torus.nodes.begin(), torus.nodes.end()).size(), torus.grid.size());
        EXPECT_TRUE(
            std::ranges::all_of(torus.nodes, [&](NodeId node) { return node < fabric.size() && !faults.has(node); }));
        uint32_t most = 0;
        for (const auto& [one, other] : neighbours_in(torus.grid.extent(), periodic)) {
            most = std::max(most, hops(torus.nodes.at(one), torus.nodes.at(other)));
        }
        return most;
    }
};

Machine tofu(uint32_t x, uint32_t y, uint32_t z, const char* wrap = "") {
    return {Fabric::from_shape(fmt::format("{}x{}x{}x2x3x2", x, y, z), wrap)};
}

std::string name_of(const Machine& machine) {
    const Shape& shape = *machine.fabric.shape();
    return fmt::format("{} wrapping {}, failed nodes {}, cuts {}", shape.text(), shape.wrap_text(),
                       fmt::join(machine.faults.nodes(), " "), machine.cut.size());
}

// The promise for one fault: all neighbours cabled, at the cost of one node of a ring, or else one position of Y-B.
void expect_one_fault_isolated(const Machine& machine) {
    const uint32_t size = machine.fabric.size();
    const uint32_t y_b_positions = 3 * machine.fabric.shape()->axes()[Shape::y].length;
    for (const size_t dimensions : {1, 2, 3}) {
        const VirtualTorus torus = largest_torus(machine.fabric, machine.faults, dimensions);
        ASSERT_EQ(torus.grid.dimensions(), dimensions);
        ASSERT_EQ(machine.longest(torus), 1U) << name_of(machine) << " in " << dimensions << "D";
        const uint32_t most_lost = dimensions == 1 ? machine.faults.nodes().size() : size / y_b_positions;
        ASSERT_LE(size - torus.grid.size(), most_lost) << name_of(machine) << " in " << dimensions << "D";
    }
}

TEST(VirtualTorus, TakesEveryNodeOfAWholeTofu) {
    for (uint32_t number = 0; number < 4 * 4 * 4; ++number) {
        for (const char* wrap : {"none", "xz", "xyz"}) {
            const uint32_t x = number % 4 + 1, y = number / 4 % 4 + 1, z = number / 16 + 1;
            const Machine machine = tofu(x, y, z, wrap);
            for (const size_t dimensions : {1, 2, 3}) {
                const VirtualTorus torus = largest_torus(machine.fabric, {}, dimensions);
                ASSERT_EQ(torus.nodes.size(), 12 * x * y * z) << name_of(machine);
                ASSERT_EQ(machine.longest(torus), 1U) << name_of(machine);
                ASSERT_TRUE(dimensions != 3 || torus.grid.extent() == (Extent{2 * x, 3 * y, 2 * z}));
            }
        }
    }
}

TEST(VirtualTorus, ThePapersTwelveBecomeEleven) {
    Machine machine = tofu(2, 4, 2);
    machine.faults.fail(machine.fabric.parse_node("1,2,0,1,1,0"));
    const VirtualTorus torus = largest_torus(machine.fabric, machine.faults, 3);
    EXPECT_EQ(torus.grid.extent(), (Extent{4, 11, 4}));
    EXPECT_EQ(dropped_nodes(machine.fabric, machine.faults, torus).size(), 15U);
}

TEST(VirtualTorus, IsolatesEachFaultOfSmallShapes) {
    for (const char* wrap : {"none", "xyz"}) {
        for (const Machine& whole : {tofu(1, 1, 1, wrap), tofu(1, 2, 1, wrap), tofu(3, 1, 1, wrap), tofu(1, 1, 3, wrap),
                                     tofu(1, 5, 1, wrap), tofu(2, 3, 1, wrap)}) {
            for (NodeId node = 0; node < whole.fabric.size(); ++node) {
                Machine machine = whole;
                machine.faults.fail(node);
                ASSERT_NO_FATAL_FAILURE(expect_one_fault_isolated(machine));
                for (Port port{node, 0}; port.number < whole.fabric.port_count(node); ++port.number) {
                    if (whole.fabric.link(port).peer < port) continue;
                    machine = whole;
                    machine.cut_cable(port);
                    ASSERT_NO_FATAL_FAILURE(expect_one_fault_isolated(machine));
                }
            }
        }
    }
}

class Seeded : public testing::Test {
protected:
    uint32_t below(size_t limit) { return random() % limit; }

    Machine some_tofu(uint32_t longest) {
        const std::array lengths = {1 + below(longest), 1 + below(longest), 1 + below(longest)};
        return tofu(lengths[0], lengths[1], lengths[2], std::array{"none", "x", "y", "z", "xz", "xyz"}[below(6)]);
    }

    void fail_some_node(Machine& machine) { machine.faults.fail(below(machine.fabric.size())); }

    void cut_some_cable(Machine& machine) {
        const NodeId node = below(machine.fabric.size());
        machine.cut_cable({node, static_cast<PortNumber>(below(machine.fabric.port_count(node)))});
    }

    std::mt19937 random{2011};
};

TEST_F(Seeded, OneFaultOfALargeShapeIsIsolated) {
    for (int trial = 0; trial < 300; ++trial) {
        Machine machine = some_tofu(9);
        trial % 2 == 0 ? fail_some_node(machine) : cut_some_cable(machine);
        ASSERT_NO_FATAL_FAILURE(expect_one_fault_isolated(machine));
    }
}

TEST(VirtualTorus, IsolatesAFaultOfKAndOfFugaku) {
    for (Machine machine : {tofu(24, 18, 17), tofu(24, 23, 24)}) {
        machine.faults.fail(machine.fabric.parse_node("7,9,11,1,2,0"));
        expect_one_fault_isolated(machine);
    }
}

TEST_F(Seeded, ReportsAreTrueUnderManyFaults) {
    for (int trial = 0; trial < 120; ++trial) {
        Machine machine = trial % 2 == 0
                              ? some_tofu(3)
                              : Machine{Fabric::from_shape(fmt::format("{}:{}x{}x{}", trial % 4 == 1 ? "mesh" : "torus",
                                                                       2 + trial % 3, 2 + trial % 5, 3))};
        for (uint32_t count = 2 + below(4); count > 0; --count) {
            below(2) == 0 ? fail_some_node(machine) : cut_some_cable(machine);
        }
        const VirtualTorus torus = largest_torus(machine.fabric, machine.faults, 1 + trial % 3);
        ASSERT_EQ(longest_hop(machine.fabric, machine.faults, torus), machine.longest(torus)) << name_of(machine);
        ASSERT_EQ(torus.nodes.size() + dropped_nodes(machine.fabric, machine.faults, torus).size(),
                  machine.fabric.size() - machine.faults.nodes().size());
        ASSERT_GE(4 * torus.nodes.size(), machine.fabric.size()) << name_of(machine);
    }
}

TEST_F(Seeded, FiveFaultsLeaveALargeTofuItsNeighbours) {
    for (int trial = 0; trial < 30; ++trial) {
        Machine machine = tofu(6, 6, 6);
        while (machine.faults.nodes().size() < 5) fail_some_node(machine);
        const VirtualTorus torus = largest_torus(machine.fabric, machine.faults, 1 + trial % 3);
        ASSERT_EQ(machine.longest(torus), 1U) << name_of(machine);
        ASSERT_TRUE(trial % 3 != 0 || torus.nodes.size() == machine.fabric.size() - 5) << name_of(machine);
    }
}

TEST(VirtualTorus, MakesTheBestOfOtherShapes) {
    struct Case {
        const char* shape;
        size_t dimensions;
        uint32_t nodes;
        uint32_t hop;
    };
    for (const auto [shape, dimensions, nodes, hop] : {Case{"ring:5", 1, 5, 1},
                                                       {"ring:3000", 1, 3000, 1},
                                                       {"line:3", 1, 3, 2},
                                                       {"line:9", 1, 9, 2},
                                                       {"mesh:40x50", 1, 2000, 1},
                                                       {"mesh:41x51", 1, 2090, 1},
                                                       {"torus:41x51", 1, 2091, 1},
                                                       {"mesh:5x6", 2, 30, 2},
                                                       {"torus:5x7x3", 3, 105, 1},
                                                       {"torus:4x4", 3, 16, 1},
                                                       {"mesh:2x2x2x2x2x2", 3, 64, 1},
                                                       {"line:1", 3, 1, 0}}) {
        const Machine machine{Fabric::from_shape(shape)};
        const VirtualTorus torus = largest_torus(machine.fabric, {}, dimensions);
        EXPECT_EQ(torus.nodes.size(), nodes) << shape;
        EXPECT_EQ(machine.longest(torus), hop) << shape;
    }
}

TEST(VirtualTorus, FindsARingOfShuffledHostsWithNoShape) {
    constexpr NodeId hosts = 11;
    FabricBuilder builder;
    const SwitchId lan = builder.add_switch("lan");
    for (NodeId node = 0; node < hosts; ++node) builder.plug(lan, {builder.add_host(fmt::format("h{}", node))});
    for (NodeId node = 0; node < hosts; ++node) builder.add_cable({node}, {(node + 4) % hosts});
    const VirtualTorus torus = largest_torus(std::move(builder).build(), {}, 1);
    ASSERT_EQ(torus.nodes.size(), hosts);
    for (const auto& [one, other] : neighbours_in({hosts})) {
        const NodeId step = (torus.nodes[one] + hosts - torus.nodes[other]) % hosts;
        EXPECT_TRUE(step == 4 || step == hosts - 4);
    }
}

TEST(VirtualTorus, CountsASwitchAsTwoCables) {
    const Fabric fabric = Fabric::from_shape("switch:13");
    const VirtualTorus torus = largest_torus(fabric, {}, 2);
    EXPECT_EQ(torus.grid.extent(), (Extent{4, 3}));
    EXPECT_EQ(longest_hop(fabric, {}, torus), 2U);
}

TEST(PlaceGrid, FindsARingOfEveryLengthAroundAFault) {
    Machine machine = tofu(2, 3, 2);
    machine.faults.fail(NodeId{17});
    for (uint32_t length = 2; length < machine.fabric.size(); ++length) {
        ASSERT_EQ(machine.longest(place_grid(machine.fabric, machine.faults, Grid({{length, true}}))), 1U) << length;
    }
    EXPECT_THROW(place_grid(machine.fabric, machine.faults, Grid::parse("144")), Error);
}

TEST_F(Seeded, JobShapesThatFitThePlanesAreCabled) {
    for (int trial = 0; trial < 100; ++trial) {
        Machine machine = some_tofu(6);
        fail_some_node(machine);
        const auto axes = machine.fabric.shape()->axes();
        Extent extent = {2 + 2 * below(axes[0].length), 1 + below(3 * axes[1].length - 1),
                         2 + 2 * below(axes[2].length)};
        std::ranges::shuffle(extent, random);
        const Grid grid = Grid::torus(extent);
        ASSERT_EQ(machine.longest(place_grid(machine.fabric, machine.faults, grid)), 1U)
            << grid.text() << " on " << name_of(machine);
    }
}

TEST(PlaceGrid, FitsTheFullJobOfKAroundAFault) {
    Machine machine = tofu(24, 18, 17);
    machine.faults.fail(machine.fabric.parse_node("4,2,8,0,1,1"));
    EXPECT_EQ(machine.longest(place_grid(machine.fabric, machine.faults, Grid::parse("48x54x32"))), 1U);
}

TEST(PlaceGrid, AMeshNeedsNoWayBack) {
    const Machine machine{Fabric::from_shape("mesh:5x7")};
    EXPECT_EQ(machine.longest(place_grid(machine.fabric, {}, Grid::parse("7x5:mesh")), false), 1U);
    EXPECT_EQ(machine.longest(place_grid(machine.fabric, {}, Grid::parse("7x5"))), 2U);
}

std::vector<Seat> seats_at(const Grid& grid, const std::vector<Seat>& seats, const Fabric* fabric) {
    const std::vector<Position> positions = place_ranks(grid, seats, fabric);
    EXPECT_EQ(std::set(positions.begin(), positions.end()).size(), seats.size());
    std::vector<Seat> arranged(seats.size());
    for (size_t rank = 0; rank < seats.size(); ++rank) arranged.at(positions[rank]) = seats[rank];
    return arranged;
}

template <typename Part>
size_t count_parted(const Pairs& pairs, const std::vector<Seat>& seats, Part Seat::*part) {
    return std::ranges::count_if(pairs, [&](auto pair) { return seats[pair.first].*part != seats[pair.second].*part; });
}

TEST_F(Seeded, CartesianNeighboursAreCabledHoweverTheHostsAreListed) {
    const Machine machine = tofu(1, 1, 1);
    for (const Extent& extent :
         {Extent{2, 3, 2}, {3, 2, 2}, {2, 2, 3}, {4, 3}, {2, 6}, {12}, {1, 12, 1}, {4, 6, 4}, {48}}) {
        for (int trial = 0; trial < 20; ++trial) {
            const Grid grid = Grid::torus(extent);
            std::vector<Seat> seats(grid.size());
            for (NodeId rank = 0; rank < seats.size(); ++rank) seats[rank] = {rank % 12, rank % 12};
            std::ranges::shuffle(seats, random);
            seats = seats_at(grid, seats, &machine.fabric);
            for (const auto& [one, other] : neighbours_in(extent)) {
                ASSERT_LE(steps_between(*machine.fabric.shape(), seats[one].host, seats[other].host), 1U)
                    << grid.text();
            }
        }
    }
}

TEST(PlaceRanks, GivesSwitchedHostsCompactBlocks) {
    std::vector<Seat> seats(216);
    for (size_t rank = 0; rank < seats.size(); ++rank) seats[rank].host = rank / 8;
    // 27 cubes, parted by two planes of 36 across each axis.
    EXPECT_EQ(
        count_parted(neighbours_in({6, 6, 6}, false), seats_at(Grid::parse("6x6x6:mesh"), seats, nullptr), &Seat::host),
        216U);
}

TEST(PlaceRanks, KeepsNeighboursInANumaNodeAndACache) {
    std::vector<Seat> seats(16);
    for (uint16_t rank = 0; rank < 16; ++rank) seats[rank] = {0, {}, uint16_t(rank % 2), uint16_t(rank % 4)};
    seats = seats_at(Grid::parse("4x4:mesh"), seats, nullptr);
    EXPECT_EQ(count_parted(neighbours_in({4, 4}, false), seats, &Seat::numa_node), 4U);
    EXPECT_EQ(count_parted(neighbours_in({4, 4}, false), seats, &Seat::cache), 8U);
}

TEST(PlaceRanks, KeepsAnOrderThatIsAsGoodAsAny) {
    const std::vector<Seat> seats = {{7}, {7}, {7}, {3}, {3}, {3}};
    EXPECT_TRUE(std::ranges::is_sorted(place_ranks(Grid::parse("2x3"), seats, nullptr)));
}

TEST_F(Seeded, UnequalHostsAreNeverPlacedWorseThanGiven) {
    const Machine machine = tofu(1, 1, 1);
    size_t bettered = 0;
    for (int trial = 0; trial < 40; ++trial) {
        const Extent extent = {2 + below(6), 2 + below(6), 1 + below(4)};
        const Grid grid = Grid::parse(fmt::format("{}:mesh", fmt::join(extent, "x")));
        std::vector<Seat> seats(grid.size());
        for (Seat& seat : seats) seat.host = seat.node.emplace(below(12));
        const bool on_fabric = trial % 2 == 0;
        const auto strain = [&](const std::vector<Seat>& order) {
            uint64_t sum = 0;
            for (const auto& [one, other] : neighbours_in(extent, false)) {
                const uint64_t steps = steps_between(*machine.fabric.shape(), order[one].host, order[other].host);
                sum += on_fabric ? steps * steps : std::min<uint64_t>(steps, 1);
            }
            return sum;
        };
        const uint64_t placed = strain(seats_at(grid, seats, on_fabric ? &machine.fabric : nullptr));
        ASSERT_LE(placed, strain(seats));
        bettered += placed < strain(seats) ? 1 : 0;
    }
    EXPECT_GE(bettered, 30U);
}

TEST(RankMap, DealsByChipAndByNode) {
    using Positions = std::vector<Position>;
    const Grid grid = Grid::parse("2x3");  // (x, y) is position 3x + y
    EXPECT_EQ(deal_ranks(grid, {}, 12).positions, (Positions{0, 0, 3, 3, 1, 1, 4, 4, 2, 2, 5, 5}));
    EXPECT_EQ(deal_ranks(grid, {true, "XY"}, 8).positions, (Positions{0, 3, 1, 4, 2, 5, 0, 3}));
    EXPECT_EQ(deal_ranks(grid, {true, "yx"}, 6).positions, (Positions{0, 1, 2, 3, 4, 5}));
    EXPECT_EQ(deal_ranks(Grid::parse("2x2x2"), {false, "YZX"}, 8).positions, (Positions{0, 2, 1, 3, 4, 6, 5, 7}));
    for (const char* order : {"X", "XX", "XZ", "XYZA", "true"}) EXPECT_THROW(deal_ranks(grid, {true, order}, 6), Error);
}

TEST(RankMap, ReadsVcoordsAsPeopleSaveThem) {
    const RankMap map = parse_vcoords("\xEF\xBB\xBF(1,2)\r\n\r\n# note\n ( 0 , 1 )\t\n(1,0)", "v", std::nullopt);
    EXPECT_EQ(map.grid.text(), "2x3");
    EXPECT_EQ(map.positions, (std::vector<Position>{5, 1, 3}));
    EXPECT_EQ(decode_rank_map(encode(map)).positions, map.positions);
}

TEST(RankMap, ErrorsNameThePlaceAndTheCause) {
    for (const auto& [text, start] :
         std::map<std::string, std::string>{{"(0,0)\n(0,3)", "v:2: (0,3) lies outside the job shape 2x3: y"},
                                            {"\n(0)", "v:2: (0) has 1 coordinates"},
                                            {"(0,-1)", "v:1: \"-1\" is not"},
                                            {"(0,)", "v:1: \"\" is not"},
                                            {"0,0", "v:1: expected a node's"},
                                            {"(0,0) core=4", "v:1: expected only"},
                                            {"(0,0,0,0)", "v:1: a node has at most"},
                                            {"", "v:1: expected a line"}}) {
        const std::string& file = text;
        EXPECT_EQ(test::error_of([&] { parse_vcoords(file, "v", Grid::parse("2x3")); }).substr(0, start.size()), start);
    }
    for (const char* shape :
         {"", "0", "2x", "x2", "2x-3", "2x3x4x5", "2x3:ring", "99999x99999", "1e3", "99999999999999999999"}) {
        EXPECT_NE(test::error_of([&] { Grid::parse(shape); }).find(fmt::format("job shape \"{}\"", shape)),
                  std::string::npos);
    }
    EXPECT_EQ(Grid::parse("4X3:Mesh").text(), "4x3:mesh");
}

TEST(Drawing, AsksOnceForEachLinkAndKeepsTextAsText) {
    size_t links = 0;
    Drawing drawing{.title = "<script>&\"\x01\xFF"};
    drawing.link = [&](Port) { return ++links, LinkStyle{.colour = "\"><a"}; };
    const std::string picture = draw_fabric(tofu(1, 1, 1).fabric, drawing);
    EXPECT_EQ(links, 24U);
    EXPECT_NE(picture.find(">&#60;script&#62;&#38;&#34;<"), std::string::npos);
    EXPECT_EQ(picture.find("<a"), std::string::npos);
    for (const char* shape : {"line:1", "ring:3", "switch:1", "chassis:3", "ts1:3x2x2"}) {
        EXPECT_EQ(draw_fabric(Fabric::from_shape(shape), {}).find("nan"), std::string::npos) << shape;
    }
    EXPECT_THROW(draw_fabric(tofu(24, 18, 17).fabric, {}), Error);
}

}  // namespace
}  // namespace yuba::topology

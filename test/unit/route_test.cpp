#include <numeric>

#include "route_oracle.h"
#include "topology/check.h"

namespace yuba::test {
namespace {

using namespace topology;  // NOLINT(google-build-using-namespace)

Router router_of(std::string_view shape, std::string_view wrap = {}) { return Router(Fabric::from_shape(shape, wrap)); }

std::string nodes_along(const Router& router, const char* from, const char* to, const Faults& faults = {}) {
    const Fabric& fabric = router.fabric();
    std::string text;
    for (const Hop& hop : router.route(fabric.parse_node(from), fabric.parse_node(to), faults).value_or(Path{})) {
        text += fmt::format("{}{}/{}", text.empty() ? "" : " ", fabric.node_text(hop.node), hop.network);
    }
    return text;
}

Faults failed(const Router& router, std::initializer_list<const char*> nodes) {
    Faults faults;
    for (const char* node : nodes) faults.fail(router.fabric().parse_node(node));
    return faults;
}

// No fault, then each node, then each link.
std::vector<Faults> single_faults(const Fabric& fabric) {
    std::vector<Faults> all(1);
    for (NodeId node = 0; node < fabric.size(); node++) all.emplace_back().fail(node);
    for (const Port port : ports_of(fabric)) {
        if (fabric.link(port).is_switch() || port < fabric.link(port).peer) all.emplace_back().fail(port);
    }
    return all;
}

Faults random_faults(Random& random, const Fabric& fabric) {
    const std::vector<Port> ports = ports_of(fabric);
    Faults faults;
    for (size_t count = 1 + random.below(5); count > 0; count--) {
        const Port port = ports[random.below(ports.size())];
        random.one_in(2) ? faults.fail(port) : faults.fail(port.node);
    }
    return faults;
}

// Exactly the pairs that are connected have routes, and these are valid.
void expect_routes(const Router& router, const Faults& faults, Waits& waits) {
    const Fabric& fabric = router.fabric();
    Flows flows(fabric, faults);
    for (NodeId from = 0; from < fabric.size(); from++) {
        const std::vector<int> distances = flows.distances(from);
        for (NodeId to = 0; to < fabric.size(); to++) {
            const std::vector<Path> paths = router.all_routes(from, to, faults);
            ASSERT_EQ(paths.empty(), faults.has(from) || distances[to] == Flows::unreachable) << from << " to " << to;
            for (const Path& path : paths) {
                ASSERT_TRUE(is_valid(fabric, faults, from, to, path));
                waits.add(from, path);
            }
        }
    }
}

testing::AssertionResult are_disjoint(const Fabric& fabric, const Faults& faults, NodeId from, NodeId to,
                                      const std::vector<Path>& paths) {
    std::set<Port> used;
    for (const Path& path : paths) {
        if (testing::AssertionResult valid = is_valid(fabric, faults, from, to, path); !valid) return valid;
        NodeId node = from;
        for (const Hop& hop : path) {
            if (!used.insert({node, hop.leaves_by}).second || !used.insert({hop.node, hop.arrives_by}).second) {
                return testing::AssertionFailure() << "two paths share the link from " << node << " to " << hop.node;
            }
            node = hop.node;
        }
    }
    return testing::AssertionSuccess();
}

size_t total_hops(const std::vector<Path>& paths) {
    return std::transform_reduce(paths.begin(), paths.end(), size_t{0}, std::plus{}, std::mem_fn(&Path::size));
}

// The stripes are as many as can be. If all links are alike they are as short too, given the route where it is one.
void expect_stripes(const Router& router, const Faults& faults, NodeId from, NodeId to, bool links_alike,
                    Waits& waits) {
    if (from == to) return;
    const Fabric& fabric = router.fabric();
    const std::vector<Path> paths = router.disjoint_paths(from, to, faults);
    ASSERT_TRUE(are_disjoint(fabric, faults, from, to, paths));
    const auto [most, least_hops] = Flows(fabric, faults).disjoint(from, to);
    ASSERT_EQ(paths.size(), most) << from << " to " << to;
    for (const Path& path : paths) waits.add(from, path);
    if (paths.empty() || !links_alike) return;

    const Path route = router.route(from, to, faults).value();
    Faults beside_route = faults;
    NodeId node = from;
    for (const Hop& hop : route) {
        beside_route.fail(Port{std::exchange(node, hop.node), hop.leaves_by});
        beside_route.fail(Port{hop.node, hop.arrives_by});
    }
    const auto [others, their_hops] = Flows(fabric, beside_route).disjoint(from, to);
    EXPECT_EQ(paths[0] == route, others + 1 == most) << from << " to " << to;
    EXPECT_EQ(total_hops(paths), paths[0] == route ? route.size() + their_hops : least_hops) << from << " to " << to;
}

// The path crosses XYZ at one ABC position, in the order of the axes. Returns that position.
NodeId via_point(const Shape& shape, NodeId from, const Path& path) {
    std::string axes;
    NodeId via = 0;
    for (const Hop& hop : path) {
        const Coordinates before = shape.coordinates(std::exchange(from, hop.node));
        const auto axis = std::ranges::mismatch(before, shape.coordinates(hop.node)).in1 - before.begin();
        axes += axis_names[axis];
        if (axis < 3) via = hop.node % 12;
    }
    const size_t first = axes.find_first_of("xyz");
    const size_t end = axes.find_last_of("xyz") + 1;
    for (const std::string& phase : {axes.substr(0, first), axes.substr(first, end - first), axes.substr(end)}) {
        EXPECT_TRUE(std::ranges::is_sorted(phase)) << axes;
    }
    return via;
}

void expect_twelve_routes(const Router& router, NodeId from, NodeId to) {
    if (from / 12 == to / 12) return;
    const std::vector<Path> paths = router.all_routes(from, to);
    std::set<NodeId> vias;
    for (const Path& path : paths) {
        ASSERT_TRUE(is_valid(router.fabric(), {}, from, to, path));
        vias.insert(via_point(*router.fabric().shape(), from, path));
    }
    ASSERT_EQ(paths.size(), 12U);
    ASSERT_EQ(vias.size(), 12U);
    ASSERT_TRUE(std::ranges::is_sorted(paths, {}, &Path::size));
}

TEST(Routes, TofuHasTwelveBetweenAnyTwoGroups) {
    const Router small = router_of("3x2x2x2x3x2");
    for (NodeId from = 0; from < 144; from++) {
        for (NodeId to = 0; to < 144; to++) ASSERT_NO_FATAL_FAILURE(expect_twelve_routes(small, from, to));
    }
    const Router fugaku = router_of("24x23x24x2x3x2");
    Random random(3);
    for (int trial = 0; trial < 300; trial++)
        expect_twelve_routes(fugaku, random.below(158'976), random.below(158'976));
}

TEST(Routes, AreShortestWithoutFaults) {
    Random random(4);
    std::vector<Router> routers = {router_of("4x3x1x2x3x2"), router_of("1x4x3x2x3x2", "y"), router_of("ts1:5x4"),
                                   router_of("6x5", "x"), Router(cabled("ts1:5x4", "1G", 0))};
    for (int trial = 0; trial < 30; trial++) routers.emplace_back(random_fabric(random, 2 + random.below(30), false));
    for (const Router& router : routers) {
        Flows flows(router.fabric(), {});
        for (NodeId from = 0; from < router.fabric().size(); from++) {
            const std::vector<int> distances = flows.distances(from);
            for (NodeId to = 0; to < router.fabric().size(); to++) {
                ASSERT_EQ(router.route(from, to).value().size(), distances[to] / 2U) << from << " to " << to;
            }
        }
    }
}

TEST(Routes, MoveUpOneNetworkAtADatelineAViaPointAndADetour) {
    EXPECT_EQ(nodes_along(router_of("ring:7"), "5", "1"), "6/0 0/0 1/1");
    const Router tofu = router_of("1x3x1x2x3x2");
    EXPECT_EQ(nodes_along(tofu, "0,0,0,0,0,0", "0,2,0,0,0,1"), "0,0,0,0,0,1/0 0,1,0,0,0,1/0 0,2,0,0,0,1/0");
    EXPECT_EQ(nodes_along(tofu, "0,0,0,0,0,0", "0,2,0,0,0,1", failed(tofu, {"0,1,0,0,0,1"})),
              "0,1,0,0,0,0/0 0,2,0,0,0,0/0 0,2,0,0,0,1/1");
    const Router mesh = router_of("mesh:3x2");
    EXPECT_EQ(nodes_along(mesh, "0,0", "2,0", failed(mesh, {"1,0"})), "0,1/0 1,1/1 2,1/1 2,0/1");
}

TEST(Routes, DetourWhereAllTwelveAreBlocked) {
    const Router router = router_of("2x2x1x2x3x2");
    Faults group;
    for (NodeId node = 24; node < 36; node++) group.fail(node);
    EXPECT_EQ(nodes_along(router, "0,0,0,0,0,0", "1,1,0,0,0,0", group), "0,1,0,0,0,0/0 1,1,0,0,0,0/1");
}

TEST(Routes, BulkDataPrefersFastLinks) {
    const Router chassis = router_of("chassis:2");
    EXPECT_EQ(nodes_along(chassis, "left1", "right1"), "center1/0 right1/0");
    EXPECT_EQ(nodes_along(chassis, "left1", "right0"), "right0/0");
    EXPECT_EQ(nodes_along(chassis, "left1", "right1", failed(chassis, {"center1"})), "right1/0");

    const Router slow_lan(cabled("line:60", "10G", 1'000'000'000));
    EXPECT_EQ(slow_lan.route(0, 59).value().size(), 59U);
    EXPECT_EQ(nodes_along(slow_lan, "h0", "h2", failed(slow_lan, {"h1"})), "h2/0");
    EXPECT_EQ(Router(cabled("2x3x2", "1G", 1'000'000'000)).route(0, 11).value().size(), 3U);
    EXPECT_EQ(Router(cabled("2x3x2", "1G", 100'000'000'000)).route(0, 11).value().size(), 1U);
}

// One graph collects the paths under all the fault sets, since ranks may know different ones.
TEST(Routes, SurviveAnyOneFaultWithoutDeadlock) {
    for (const char* shape : {"1x1x1x2x3x2", "1x2x1x2x3x2", "3x1x1x2x3x2", "ring:3", "ring:5", "ring:8", "4x5",
                              "mesh:3x4", "2x3x2", "3x3x3", "2x2x2x2", "ts1:4x3", "chassis:3"}) {
        SCOPED_TRACE(shape);
        const Router router = router_of(shape);
        Waits waits;
        for (const Faults& faults : single_faults(router.fabric())) {
            ASSERT_NO_FATAL_FAILURE(expect_routes(router, faults, waits));
            if (router.fabric().shape()) {
                ASSERT_EQ(connected_parts(router, faults).size(), 1U);
            }
        }
        EXPECT_FALSE(waits.can_deadlock());
    }
}

TEST(Routes, SurviveUpToFiveFaultsWithoutDeadlock) {
    Random random(5);
    std::vector<std::pair<Router, bool>> routers;  // with whether all links are alike
    for (const char* shape : {"2x1x3x2x3x2", "5x4x3", "mesh:6x6", "ts1:4x3x3"})
        routers.emplace_back(router_of(shape), true);
    routers.emplace_back(cabled("1x2x1x2x3x2", "10G", 1'000'000'000), false);
    routers.emplace_back(cabled("ts1:4x4", "1G", 1'000'000'000), false);
    for (int trial = 0; trial < 40; trial++) {
        routers.emplace_back(random_fabric(random, 2 + random.below(20), trial % 2 != 0), trial % 2 == 0);
    }
    for (const auto& [router, links_alike] : routers) {
        const NodeId size = router.fabric().size();
        Waits waits;
        for (int trial = 0; trial < 8; trial++) {
            const Faults faults = random_faults(random, router.fabric());
            ASSERT_NO_FATAL_FAILURE(expect_routes(router, faults, waits));
            for (int pair = 0; pair < 20; pair++) {
                expect_stripes(router, faults, random.below(size), random.below(size), links_alike, waits);
            }
        }
        EXPECT_FALSE(waits.can_deadlock());
    }
}

TEST(Routes, GoRoundFaultsOnTheirWayAcrossFugaku) {
    const Router router = router_of("24x23x24x2x3x2");
    Random random(6);
    for (int trial = 0; trial < 200; trial++) {
        const NodeId from = random.below(158'976);
        const NodeId to = random.below(158'976);
        Faults faults;
        for (int fault = 0; fault <= 5; fault++) {
            const Path path = router.route(from, to, faults).value();
            ASSERT_TRUE(is_valid(router.fabric(), faults, from, to, path));
            const Hop hop = path.at(random.below(path.size()));
            hop.node == to ? faults.fail(Port{to, hop.arrives_by}) : faults.fail(hop.node);
        }
    }
}

TEST(Routes, AllAtOnceAreTheSameAsOneByOne) {
    Random random(7);
    for (int trial = 0; trial < 60; trial++) {
        const Router router = trial < 5 ? router_of("4x5") : Router(random_fabric(random, 20, trial % 2 == 0));
        const Faults faults = random_faults(random, router.fabric());
        for (NodeId from = 0; from < 20; from++) {
            std::vector<std::optional<Path>> found(20);
            router.for_each_route(from, faults, [&](const Path& path) { found[path.back().node] = path; });
            for (NodeId to = 0; to < 20; to++) {
                ASSERT_EQ(found[to], to == from ? std::nullopt : router.route(from, to, faults));
            }
        }
    }
}

// Faults leave a corridor that doubles back along Y in each column, so that each costs a network.
TEST(Routes, AMazeMayUseUpTheNetworks) {
    const Router router = router_of("mesh:20x3");
    Faults maze;
    for (NodeId x = 0; x < 19; x++) {
        for (const NodeId y : {1U, x % 2 == 0 ? 0U : 2U})
            maze.fail(router.fabric().cables_between(3 * x + y, 3 * x + y + 3)[0]);
    }
    EXPECT_EQ(router.route(0, 3 * 15, maze).value().back().network, 15);
    EXPECT_EQ(router.route(0, 3 * 19, maze), std::nullopt);
    const CheckResult result = check(router, maze);
    EXPECT_EQ(result.parts.size(), 1U);
    EXPECT_GT(result.pairs_without_route, 0U);
}

// The shortest way is a staircase with 19 falling turns. The way round the edge has one.
TEST(Routes, TakeALongerWayThatFitsTheNetworks) {
    const Router router = router_of("mesh:22x22");
    Faults faults;
    for (NodeId node = 0; node < 22 * 22; node++) {
        const NodeId x = node / 22;
        const NodeId y = node % 22;
        if (x != y && x != y + 1 && x != 0 && y != 21) faults.fail(node);
    }
    const Path path = router.route(0, 20 * 22 + 20, faults).value();
    EXPECT_TRUE(is_valid(router.fabric(), faults, 0, 20 * 22 + 20, path));
    EXPECT_GT(path.size(), 40U);
}

TEST(Stripes, AreAsManyAsTheLinksAllow) {
    const std::map<std::string, size_t> counts = {{"2x3x2", 4},  {"1x1x1x2x3x2", 4}, {"1x2x1x2x3x2", 5},
                                                  {"ring:5", 2}, {"line:4", 1},      {"switch:3", 1},
                                                  {"4x4", 4},    {"ts1:4x3", 5}};
    for (const auto& [shape, count] : counts) {
        SCOPED_TRACE(shape);
        const Router router = router_of(shape);
        Waits waits;
        for (NodeId from = 0; from < router.fabric().size(); from++) {
            for (NodeId to = 0; to < router.fabric().size(); to++) {
                ASSERT_EQ(router.disjoint_paths(from, to).size(), from == to ? 1 : count);
                expect_stripes(router, {}, from, to, true, waits);
            }
        }
        EXPECT_FALSE(waits.can_deadlock());
    }
}

TEST(Stripes, TakeEachParallelCableAndSharedSwitchDirectly) {
    FabricBuilder builder;
    for (const char* name : {"a", "b", "c"}) builder.add_host(name);
    for (int cable = 0; cable < 3; cable++) builder.add_cable({0}, {1});
    for (const char* name : {"fast", "slow"}) {
        const SwitchId id = builder.add_switch(name);
        for (const NodeId node : {0, 1, 2}) builder.plug(id, {node, {.speed = id == 0 ? 1000U : 10U}});
    }
    const std::vector<Path> paths = Router(std::move(builder).build()).disjoint_paths(0, 1);
    EXPECT_EQ(paths.size(), 5U);
    EXPECT_EQ(total_hops(paths), 5U);

    const std::vector<Path> with_lan = Router(cabled("2x3x2", "10G", 1'000'000)).disjoint_paths(0, 11);
    ASSERT_EQ(with_lan.size(), 5U);
    EXPECT_EQ(with_lan[0].size(), 3U);
    EXPECT_EQ(with_lan[1], (Path{{11, 4, 4, 0}}));
}

TEST(Stripes, UseAllTenPortsOfK) {
    const Router router = router_of("24x18x17x2x3x2", "xyz");
    Random random(8);
    for (int trial = 0; trial < 12; trial++) {
        const NodeId from = random.below(88'128);
        const NodeId to = random.below(88'128);
        const std::vector<Path> paths = router.disjoint_paths(from, to);
        EXPECT_EQ(paths.size(), 10U);
        EXPECT_TRUE(are_disjoint(router.fabric(), {}, from, to, paths));
    }
}

TEST(Check, CatchesRoutesWithTheirNetworksRemoved) {
    for (const char* shape : {"ring:5", "1x2x1x2x3x2", "5x5", "ring:2000", "24x18x17x2x3x2"}) {
        SCOPED_TRACE(shape);
        const Router router = router_of(shape);
        const CheckResult result = check(router, {}, 1);
        EXPECT_FALSE(result.deadlock_free);
        EXPECT_FALSE(result.every_turn_rises);
        ASSERT_GE(result.cycle.size(), 3U);
        for (size_t index = 0; index < result.cycle.size(); index++) {
            const Port next = result.cycle[(index + 1) % result.cycle.size()].port;
            ASSERT_EQ(router.fabric().link(result.cycle[index].port).peer.node, next.node);
        }
    }
}

TEST(Check, AgreesWithAnIndependentSearchForCycles) {
    Random random(9);
    std::set<bool> verdicts;
    for (int trial = 0; trial < 100; trial++) {
        const Router router(random_fabric(random, 2 + random.below(8), true));
        const Faults faults = random_faults(random, router.fabric());
        Waits folded;
        for (NodeId from = 0; from < router.fabric().size(); from++) {
            for (NodeId to = 0; to < router.fabric().size(); to++) {
                folded.add(from, router.route(from, to, faults).value_or(Path{}), false);
                for (const Path& path : router.disjoint_paths(from, to, faults)) folded.add(from, path, false);
            }
        }
        ASSERT_EQ(check(router, faults, 1).deadlock_free, !folded.can_deadlock());
        ASSERT_TRUE(check(router, faults).deadlock_free);
        verdicts.insert(folded.can_deadlock());
    }
    EXPECT_EQ(verdicts.size(), 2U);
}

TEST(Check, CoversEveryPairOfASmallFabricAndEveryTurnOfALargeOne) {
    const CheckResult ring = check(router_of("ring:5"), {}, 2);
    EXPECT_TRUE(ring.deadlock_free && ring.routes.is_complete && ring.stripes.is_complete);
    EXPECT_EQ(ring.routes.paths, 20U);
    EXPECT_EQ(ring.stripes.paths, 40U);

    const Router large = router_of("6x6x6x2x3x2", "xyz");
    const CheckResult result = check(large, failed(large, {"1,1,1,0,0,0"}));
    EXPECT_TRUE(result.deadlock_free && result.every_turn_rises);
    EXPECT_FALSE(result.routes.is_complete);
    EXPECT_EQ(result.turns, 2592U * 10 * 9);
}

TEST(Check, NamesThePartsThatAreCutOff) {
    const Router router = router_of("ring:8");
    EXPECT_EQ(check(router, failed(router, {"0", "3"})).parts,
              (std::vector<std::vector<NodeId>>{{4, 5, 6, 7}, {1, 2}}));
}

}  // namespace
}  // namespace yuba::test

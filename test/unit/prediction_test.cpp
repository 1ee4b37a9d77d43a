#include "schedule/prediction.h"

#include "support.h"

namespace yuba::test {
namespace {

using schedule::Pattern;

// A byte takes a second on a link and 2 to combine. A message takes 100, a host's next one 25 and a relay 10.
schedule::Prediction prediction(const char* shape, Pattern pattern, const char* grid, uint64_t bytes,
                                const char* algorithms = "auto", const topology::Faults& faults = {}) {
    const topology::Router router(topology::Fabric::from_shape(shape));
    const topology::VirtualTorus ranks = schedule::in_listed_order(router, faults, topology::Grid::parse(grid));
    const Settings settings = settings_with({{"algorithms", algorithms}});
    return schedule::Predictor(router, faults, ranks, settings).predict(pattern, bytes, {8, 100, 10, 2});
}

TEST(Prediction, MatchesCountsDoneByHand) {
    const schedule::Prediction halo = prediction("4x4", Pattern::halo, "4x4", 7);
    EXPECT_DOUBLE_EQ(halo.estimate.seconds, 100 + 3 * 25 + 7);
    EXPECT_EQ(halo.estimate.messages, 64U);
    EXPECT_FALSE(halo.algorithm);

    // Each direction of a ring of five carries one message of one hop and two of two hops.
    const topology::Estimate ring = prediction("ring:5", Pattern::alltoall, "5", 1, "pairwise").estimate;
    EXPECT_DOUBLE_EQ(ring.mean_hops(), 1.5);
    EXPECT_DOUBLE_EQ(ring.seconds, 100 + 3 * 25 + 10 + 3);
    EXPECT_DOUBLE_EQ(prediction("switch:5", Pattern::alltoall, "5", 1, "pairwise").estimate.seconds, 175 + 4);

    // On a line of four, the second round goes two hops, twice over the middle cable.
    const topology::Estimate doubling = prediction("line:4", Pattern::allreduce, "4", 1, "doubling").estimate;
    EXPECT_DOUBLE_EQ(doubling.seconds, 103 + 114);
    EXPECT_EQ(doubling.busiest.value().bytes, 2U);
    EXPECT_DOUBLE_EQ(prediction("switch:5", Pattern::allreduce, "5", 1, "doubling").estimate.seconds, 4 * 103);
    EXPECT_DOUBLE_EQ(prediction("ring:5", Pattern::ring_allreduce, "5", 10).estimate.seconds, 4 * 106 + 4 * 102);
    const topology::Estimate binomial = prediction("switch:8", Pattern::broadcast, "8", 1, "binomial").estimate;
    EXPECT_EQ(binomial.messages, 7U);
    EXPECT_DOUBLE_EQ(binomial.seconds, 3 * 101);

    // A fault turns the ring into a line, whose ends meet through all the others.
    topology::Faults faults;
    faults.fail(topology::NodeId{0});
    EXPECT_DOUBLE_EQ(prediction("ring:5", Pattern::halo, "4", 1, "auto", faults).estimate.seconds, 125 + 20 + 2);
}

TEST(Prediction, LetsEachFurtherPieceCostOnlyTheBusiestLinkAndHost) {
    // Four pieces of 3 go over three links in a row.
    const topology::Cost chain{.waiting = 300, .moving = 36, .most_handling = 1.5, .most_moving = 12};
    EXPECT_DOUBLE_EQ(chain.seconds(4), 300 + 3 * 3 + 3 * (3 + 1.5));
    EXPECT_EQ(chain.quickest_pieces(), 4U);
}

// No schedule can bring a node its bytes faster than through all its cables.
TEST(Prediction, FindsTheBusiestCableNearTheLeastThatItCouldCarry) {
    constexpr uint64_t bytes = 16 << 20;
    for (const auto& [shape, grid, nodes, cables] :
         {std::tuple("2x3x2", "12", 12, 4), std::tuple("ring:7", "7", 7, 2), std::tuple("4x4x4", "64", 64, 6),
          std::tuple("5x6", "30", 30, 4)}) {
        const double others = nodes - 1;
        for (const auto& [pattern, vectors] :
             {std::pair(Pattern::broadcast, 1.0), std::pair(Pattern::reduce, 1.0),
              std::pair(Pattern::allreduce, 2 * others / nodes), std::pair(Pattern::allgather, others),
              std::pair(Pattern::reduce_scatter, others)}) {
            const topology::Estimate estimate = prediction(shape, pattern, grid, bytes).estimate;
            const double least = vectors * bytes / cables;
            EXPECT_NEAR(estimate.busiest.value().seconds, least * 1.05, least * 0.051)
                << shape << ' ' << static_cast<int>(pattern);
            EXPECT_EQ(estimate.longest_path, 1U);
        }
    }
}

TEST(Prediction, CountsTheWayOutOfASwitchAtItsOwnSpeed) {
    const topology::Router router(topology::Fabric::from_shape("chassis:2"));
    topology::CostMeter meter(router, {8, 0, 0});
    for (const topology::NodeId from : {0, 1, 2}) meter.add(from, router.route(from, 4).value(), 12'500'000);
    meter.end_round();
    EXPECT_DOUBLE_EQ(meter.estimate().seconds, 3);
    EXPECT_EQ(meter.estimate().busiest.value().port.node, 4U);
    EXPECT_TRUE(meter.estimate().busiest.value().is_inward);
}

TEST(Prediction, RefusesWhatWouldTakeTooLong) {
    EXPECT_THROW(refuse_if_too_large(topology::Fabric::from_shape("24x18x17x2x3x2"), Pattern::alltoall),
                 schedule::PatternTooLarge);
    EXPECT_THROW(prediction("ring:30000", Pattern::gather, "30000", 1, "direct"), schedule::PatternTooLarge);
}

}  // namespace
}  // namespace yuba::test

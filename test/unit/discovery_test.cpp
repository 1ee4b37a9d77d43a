#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "discovery/findings.h"
#include "discovery/recognition.h"
#include "job/job.h"
#include "job/relay_plan.h"
#include "topology/fabric_file.h"

namespace yuba::discovery {
namespace {

using namespace std::chrono_literals;
using topology::Fabric;
using topology::NodeId;
using topology::Shape;

HostPair sorted(size_t one, size_t other) { return std::minmax(one, other); }

// With a seed, the hosts are listed in a random order.
Cabling cabling_of(const Shape& shape, unsigned seed = 0) {
    std::vector<size_t> hosts(shape.size());
    std::iota(hosts.begin(), hosts.end(), 0);
    if (seed != 0) std::shuffle(hosts.begin(), hosts.end(), std::mt19937(seed));
    Cabling cabling{std::vector<bool>(shape.size(), true), {}};
    for (NodeId one = 0; one < shape.size(); ++one) {
        for (NodeId other = 0; other < one; ++other) {
            if (shape.distance(one, other) == 1) cabling.cables.push_back(sorted(hosts[one], hosts[other]));
        }
    }
    if (seed != 0) std::shuffle(cabling.cables.begin(), cabling.cables.end(), std::mt19937(seed));
    return cabling;
}

// Also checks that the coordinates agree with every cable but the extra ones.
Recognition recognised(const Cabling& cabling) {
    Recognition found = recognise_shape(cabling).value_or(Recognition{Shape::parse("line:1"), {}, {}, {}});
    EXPECT_EQ(std::set(found.nodes.begin(), found.nodes.end()).size(), cabling.answered.size());
    if (found.nodes.empty()) return found;
    for (const auto& [one, other] : cabling.cables) {
        const bool is_extra = std::ranges::count(found.extra, HostPair(one, other)) != 0;
        EXPECT_EQ(found.shape.distance(found.nodes[one], found.nodes[other]) != 1, is_extra);
    }
    return found;
}

TEST(Recognition, HostsInOrderKeepTheirShapeAndNumbers) {
    for (const char* text : {"line:2", "line:4", "ring:3", "ring:4", "ring:5", "4x3", "mesh:2x5", "3x4x5",
                             "1x1x1x2x3x2", "1x2x1x2x3x2", "3x1x3x2x3x2", "3x3x2x2x3x2"}) {
        const Shape shape = Shape::parse(text);
        const Recognition found = recognised(cabling_of(shape));
        EXPECT_EQ(found.shape, shape) << text << " became " << found.shape.text();
        EXPECT_TRUE(std::ranges::is_sorted(found.nodes)) << text;
    }
}

TEST(Recognition, TheOrderOfTheHostsDoesNotMatter) {
    for (const char* text :
         {"line:7", "ring:9", "5x3", "mesh:4x3", "mesh:5x4x3", "8x6x5", "1x1x1x2x3x2", "1x2x1x2x3x2", "4x3x1x2x3x2"}) {
        const Shape shape = Shape::parse(text);
        for (unsigned seed = 1; seed <= 5; ++seed) {
            const Recognition found = recognised(cabling_of(shape, seed));
            EXPECT_EQ(found.shape, shape) << text << " became " << found.shape.text() << " with seed " << seed;
            EXPECT_TRUE(found.missing.empty() && found.extra.empty());
        }
    }
}

constexpr std::array sturdy_shapes = {"1x1x1x2x3x2", "1x2x1x2x3x2", "5x5", "5x3x3"};

TEST(Recognition, NamesAMissingCable) {
    for (const char* text : sturdy_shapes) {
        for (unsigned seed = 1; seed <= 10; ++seed) {
            Cabling cabling = cabling_of(Shape::parse(text), seed);
            const HostPair pulled = cabling.cables.back();
            cabling.cables.pop_back();
            const Recognition found = recognised(cabling);
            EXPECT_EQ(found.shape, Shape::parse(text)) << text << " with seed " << seed;
            EXPECT_EQ(found.missing, std::vector{pulled});
        }
    }
}

TEST(Recognition, ExplainsTwoSwappedPlugsByAtMostFourFlaws) {
    for (const char* text : sturdy_shapes) {
        for (unsigned seed = 1; seed <= 10; ++seed) {
            Cabling cabling = cabling_of(Shape::parse(text), seed);
            const auto [a, b] = cabling.cables[0];
            const auto is_free = [&](size_t one, size_t other) {
                return one != other && std::ranges::count(cabling.cables, sorted(one, other)) == 0;
            };
            HostPair& second = *std::ranges::find_if(cabling.cables, [&, a = a, b = b](const HostPair& cable) {
                return is_free(a, cable.second) && is_free(cable.first, b);
            });
            cabling.cables[0] = sorted(a, second.second);
            second = sorted(second.first, b);
            const Recognition found = recognised(cabling);
            EXPECT_EQ(found.shape, Shape::parse(text)) << text << " with seed " << seed;
            EXPECT_EQ(found.missing.size(), 2);
            EXPECT_EQ(found.extra.size(), 2);
        }
    }
}

TEST(Recognition, LeavesRoomForAHostThatIsSilentOrNotListed) {
    for (const char* text : sturdy_shapes) {
        for (unsigned seed = 1; seed <= 5; ++seed) {
            Cabling cabling = cabling_of(Shape::parse(text), seed);
            std::erase_if(cabling.cables, [&](HostPair cable) { return cable.second + 1 == cabling.answered.size(); });
            cabling.answered.back() = false;
            EXPECT_EQ(recognised(cabling).shape, Shape::parse(text)) << text << " with seed " << seed;
            cabling.answered.pop_back();
            EXPECT_EQ(recognised(cabling).shape, Shape::parse(text)) << text << " with seed " << seed;
        }
    }
}

TEST(Recognition, SeesNoShapeWhereThereIsNone) {
    const std::vector<std::vector<HostPair>> graphs = {
        {}, {{0, 1}}, {{0, 1}, {1, 2}, {3, 4}, {4, 5}}, {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5}}};
    for (const auto& cables : graphs) EXPECT_FALSE(recognise_shape({std::vector<bool>(6, true), cables}));
}

// Hosts whose interfaces are joined as the test says, whatever their addresses.
class Wired : public testing::Test {
protected:
    void attach(size_t host, const std::string& address, int wire) {
        while (survey.hosts.size() <= host) survey.hosts.push_back({"h" + std::to_string(survey.hosts.size()), true});
        std::vector<Attachment>& all = survey.hosts[host].attachments;
        wires_[{host, all.size()}] = wire;
        all.push_back({"eth" + std::to_string(all.size()), host::IpAddress::parse(address).value(), 24, ""});
    }

    // A probe comes in on the target's interface that is on the sender's wire.
    [[nodiscard]] std::vector<Contact> deliver(const std::vector<Contact>& probes) const {
        std::vector<Contact> heard;
        for (const Contact& probe : probes) {
            for (const auto& [place, wire] : wires_) {
                if (place.host == probe.to.host && wire == wires_.at(probe.from)) heard.push_back({probe.from, place});
            }
        }
        return heard;
    }

    [[nodiscard]] Wiring wiring() const { return find_wiring(survey, deliver(plan_probes(survey))); }

    Survey survey;

private:
    std::map<Place, int> wires_;
};

TEST_F(Wired, ALargeSwitchTakesFewProbesAndEveryPortIsMeasured) {
    constexpr size_t hosts = 200;
    for (size_t host = 0; host < hosts; ++host) {
        attach(host, "10.0.0." + std::to_string(1 + host * 7 % hosts), host == 50 ? -1 : 0);
        attach(host, "172.17.0.1", static_cast<int>(1 + host));
    }
    EXPECT_LE(plan_probes(survey).size(), 8 * hosts);
    const Wiring found = wiring();
    ASSERT_EQ(found.segments.size(), 1);
    EXPECT_EQ(found.segments[0].working.size(), hosts - 1);
    EXPECT_EQ(found.segments[0].dead, std::vector<Place>({{50, 0}}));

    const auto rounds = plan_measurements(survey, found);
    EXPECT_LE(rounds.size(), 3);
    std::set<size_t> measured;
    for (const std::vector<Contact>& round : rounds) {
        std::set<size_t> busy;
        for (const auto& [from, to] : round) busy.insert({from.host, to.host});
        EXPECT_EQ(busy.size(), 2 * round.size());
        measured.merge(busy);
    }
    EXPECT_EQ(measured.size(), hosts - 1);
}

TEST_F(Wired, ChassisMayAllUseTheSameAddressesInside) {
    for (int center = 1; center < 9; center += 3) {
        attach(center - 1, "172.16.130.2", center);
        attach(center, "172.16.130.1", center);
        attach(center, "172.16.120.1", center + 1);
        attach(center + 1, "172.16.120.2", center + 1);
    }
    const Findings findings = assemble_fabric(survey, wiring(), {});
    EXPECT_FALSE(findings.fabric.shape());
    for (NodeId center = 1; center < 9; center += 3) {
        EXPECT_EQ(findings.fabric.cabled_neighbours(center, {}), std::vector({center - 1, center + 1}));
    }
}

TEST(RateMeter, IgnoresTheFirstBurstAndAStall) {
    RateMeter meter;
    RateMeter::Time now = 1s;
    for (int packet = 0; !meter.has_enough(); ++packet) {
        now += packet < 100 ? 1us : packet == 200 ? 60ms : 500us;
        meter.arrived(now, 1250);
    }
    EXPECT_NEAR(meter.rate(), 20e6, 0.1e6);
}

TEST(Speeds, NoiseIsEvenedOutButARealDifferenceStays) {
    const Speeds even =
        evened_out({{{0, 0}, 193'000'000}, {{1, 0}, 201'000'000}, {{2, 0}, 207'000'000}, {{3, 0}, 99'900'000}});
    EXPECT_EQ(even,
              Speeds({{{0, 0}, 200'000'000}, {{1, 0}, 200'000'000}, {{2, 0}, 200'000'000}, {{3, 0}, 100'000'000}}));
}

std::vector<NodeId> relays_for(const char* shape, const std::vector<NodeId>& job, const topology::Faults& faults = {}) {
    return job::plan_relays(Fabric::from_shape(shape), job, faults);
}

TEST(RelayPlan, TakesTheHostsOfRoutesAndDetoursAndNoOthers) {
    EXPECT_EQ(relays_for("line:6", {1, 3}), std::vector<NodeId>({1, 2, 3}));
    EXPECT_EQ(relays_for("ring:5", {0, 1}), std::vector<NodeId>({0, 1, 2, 3, 4}));
    EXPECT_EQ(relays_for("ring:1000", {0, 2}), std::vector<NodeId>({0, 1, 2}));
    EXPECT_EQ(relays_for("switch:100", {3, 70}), std::vector<NodeId>({3, 70}));
    // Four detours of three hops, and the ring of ten that the two lie on.
    EXPECT_LE(relays_for("10x10x10", {0, 1}).size(), 2 + 4 * 2 + 8);

    topology::Faults outside;
    outside.fail(NodeId{3});
    EXPECT_EQ(relays_for("ring:5", {0, 1}, outside), std::vector<NodeId>({0, 1}));
}

TEST(JobDescription, ALargeFabricTravelsInPiecesThatLinuxAllows) {
    const Shape shape = Shape::parse("16x16x8");
    topology::FabricBuilder builder(shape);
    std::mt19937_64 random(1);
    for (NodeId node = 0; node < shape.size(); ++node) builder.add_host("node" + std::to_string(random()));
    builder.add_links_of_shape(1'000'000'000);
    job::Job job;
    job.key = job::random_key();
    job.fabric = std::move(builder).build();
    job.relays = {1, 5};

    std::string line;
    for (const auto& [variable, piece] : job::as_variables(job)) {
        EXPECT_LT(variable.size() + piece.size(), 128 * 1024);
        line += piece;
    }
    ASSERT_GT(line.size(), 100'000);
    const job::Job copy = job::decode(line);
    EXPECT_EQ(copy.key, job.key);
    EXPECT_EQ(copy.relays, job.relays);
    EXPECT_EQ(topology::print_fabric(copy.fabric.value()), topology::print_fabric(*job.fabric));
    EXPECT_THROW(job::decode(line.substr(0, line.size() - 9)), std::runtime_error);
}

}  // namespace
}  // namespace yuba::discovery

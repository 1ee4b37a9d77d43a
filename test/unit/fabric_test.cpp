#include "fabrics.h"
#include "topology/fabric_file.h"

namespace yuba::test {
namespace {

using namespace topology;  // NOLINT(google-build-using-namespace)

void expect_same(const Fabric& one, const Fabric& other) {
    ASSERT_EQ(one.size(), other.size());
    ASSERT_EQ(ports_of(one), ports_of(other));
    ASSERT_EQ(one.switch_count(), other.switch_count());
    EXPECT_EQ(one.shape(), other.shape());
    EXPECT_EQ(one.known_faults(), other.known_faults());
    for (NodeId node = 0; node < one.size(); node++) EXPECT_EQ(one.host_name(node), other.host_name(node));
    for (SwitchId id = 0; id < one.switch_count(); id++) EXPECT_EQ(one.switch_name(id), other.switch_name(id));
    for (const Port port : ports_of(one)) {
        EXPECT_EQ(one.link(port), other.link(port));
        EXPECT_EQ(one.interface(port), other.interface(port));
    }
}

void expect_round_trip(const Fabric& fabric) { expect_same(fabric, parse_fabric(print_fabric(fabric), "printed")); }

void expect_refusal(const std::string& found, std::string_view wanted) {
    EXPECT_NE(found.find(wanted), std::string::npos) << '"' << found << "\" lacks \"" << wanted << '"';
}

TEST(Shapes, TofuWrapsXZAndBAndHasTenPorts) {
    const Fabric k = Fabric::from_shape("24x18x17x2x3x2");
    EXPECT_EQ(k.size(), 88'128U);
    const auto neighbours = [&](const Fabric& fabric) {
        std::string text;
        for (const NodeId node : fabric.cabled_neighbours(0, {})) text += fabric.node_text(node) + ' ';
        return text;
    };
    EXPECT_EQ(neighbours(k),
              "1,0,0,0,0,0 23,0,0,0,0,0 0,1,0,0,0,0 0,0,1,0,0,0 0,0,16,0,0,0 "
              "0,0,0,1,0,0 0,0,0,0,1,0 0,0,0,0,2,0 0,0,0,0,0,1 ");
    EXPECT_EQ(k.cabled_neighbours(k.parse_node("5,5,5,1,1,1"), {}).size(), 10U);
    EXPECT_EQ(neighbours(Fabric::from_shape("3x3x1x2x3x2", "Y")),
              "1,0,0,0,0,0 0,1,0,0,0,0 0,2,0,0,0,0 0,0,0,1,0,0 0,0,0,0,1,0 0,0,0,0,2,0 0,0,0,0,0,1 ");
}

TEST(Shapes, HaveTheirCablesAndSurvivePrinting) {
    const std::map<std::string, size_t> cables = {{"1", 0},
                                                  {"2", 1},
                                                  {"ring:5", 5},
                                                  {"line:5", 4},
                                                  {"4X4", 32},
                                                  {"mesh:4x4", 24},
                                                  {"2x3x2", 24},
                                                  {"2x2x2x2x2x2", 192},
                                                  {"ts1:4x3", 24},
                                                  {"1x2x1x2x3x2", 60},
                                                  {"mesh:1x1x1x2x3x2", 20},
                                                  {"chassis:3", 6},
                                                  {"switch:4", 0}};
    for (const auto& [text, count] : cables) {
        SCOPED_TRACE(text);
        const Fabric fabric = Fabric::from_shape(text);
        size_t ends = 0;
        for (const Port port : ports_of(fabric)) {
            const Link link = fabric.link(port);
            if (link.is_switch()) {
                EXPECT_EQ(std::ranges::count(fabric.switch_ports(link.switch_id), port), 1);
                continue;
            }
            EXPECT_EQ(fabric.link(link.peer).peer, port);
            ends++;
        }
        EXPECT_EQ(ends, 2 * count);
        expect_round_trip(fabric);
    }
    for (const char* wrap : {"none", "y", "x,y,z"}) expect_round_trip(Fabric::from_shape("3x3x3x2x3x2", wrap));
}

TEST(Shapes, WrongOnesAreRefusedWithTheCause) {
    const std::map<std::string, std::string> causes = {{"", "length 1 is \"\""},
                                                       {"4x0", "length 2 is \"0\""},
                                                       {"4x-1", "length 2 is \"-1\""},
                                                       {"4x3y", "length 2 is \"3y\""},
                                                       {"2x2x2x2x2x2x2", "7 axes"},
                                                       {"1024x1025", "limit of 1048576 nodes"},
                                                       {"65536x65536", "limit of 1048576 nodes"},
                                                       {"99999999999999999999", "limit of 1048576 nodes"},
                                                       {"tofu:4x4x4", "XxYxZx2x3x2"},
                                                       {"ring:4x4", "one length"},
                                                       {"star:4", "\"star\" is not a kind"},
                                                       {"chassis:0", "count from 1"}};
    for (const auto& entry : causes) expect_refusal(error_of([&] { Fabric::from_shape(entry.first); }), entry.second);
    expect_refusal(error_of([] { Fabric::from_shape("4x4", "z"); }), "axes x, y");

    const Fabric fabric = Fabric::from_shape("4x3x1x2x3x2");
    const auto node_refusal = [&](const char* text) {
        return error_of([&] { std::ignore = fabric.parse_node(text); });
    };
    expect_refusal(node_refusal("0,3,0,0,0,0"), "y is 3, but in shape 4x3x1x2x3x2 it runs from 0 to 2");
    expect_refusal(node_refusal("0,0,0,0,-1,0"), "b is -1");
    expect_refusal(node_refusal("0,0,0"), "x,y,z,a,b,c, but 3 are given");
    expect_refusal(node_refusal("0,0,q,0,0,0"), "coordinate 3 is \"q\"");
}

TEST(Speeds, AreReadInTheirUsualSpellingsAndPrintedExactly) {
    for (const char* text : {"2.5 Gbit/s", "2.5G", "2500mbit", "2.5 Gbps", "2.5GbE", "312.5 MB/s", " 2500 Mb/s "}) {
        EXPECT_EQ(parse_speed(text), 2'500'000'000U) << text;
    }
    for (const char* text : {"", "1000", "fast", "-1G", "0G", "1 GiB/s", "nanG", "infG", "2,5G", "9999999T"}) {
        expect_refusal(error_of([&] { parse_speed(text); }), "is not a speed");
    }
    EXPECT_EQ(speed_text(2'050'000'000), "2.05 Gbit/s");
    Random random(1);
    for (int trial = 0; trial < 10'000; trial++) {
        const BitsPerSecond speed = 1 + random.below(size_t{2} << random.below(49));
        ASSERT_EQ(parse_speed(speed_text(speed)), speed);
    }
}

const std::string written_by_hand = R"(version = 1
shape = "2x2"
speed = "10 Gbit/s"
hosts = ["ann", { name = "Bob", failed = true }, { name = "cy", at = [1, 1] }]

[[cables]]
ends = ["ann:eth1", { host = "bob", interface = "eth2", address = "10.0.0.2/30", mac = "02-00-5E-10-00-01", speed = "1G" }]

[[cables]]
ends = ["cy", "bob"]
failed = true

[[switches]]
name = 'the "lan"'
speed = "100 Mbit/s"
ports = ["cy:eth0", { host = "ann", address = "fd00::1" }]
)";

TEST(FabricFile, HoldsHostsCoordinatesInterfacesAndFaults) {
    const Fabric fabric = parse_fabric(written_by_hand, "f");
    EXPECT_EQ(fabric.find_host("BOB"), 1U);
    EXPECT_EQ(fabric.parse_node("1,1"), fabric.parse_node("cy"));
    EXPECT_FALSE(fabric.works(fabric.parse_node("1,0"), {}));
    EXPECT_FALSE(fabric.works(NodeId{1}, {}));
    EXPECT_EQ(fabric.interface({0, 0}), (Interface{"eth1", "", "", 10'000'000'000}));
    EXPECT_EQ(fabric.interface({1, 0}), (Interface{"eth2", "10.0.0.2", "02:00:5e:10:00:01", 1'000'000'000}));
    EXPECT_EQ(fabric.speed({0, 0}), 1'000'000'000U);
    EXPECT_TRUE(fabric.known_faults().has(Port{3, 0}));
    EXPECT_EQ(fabric.switch_ports(0), (std::vector<Port>{{0, 1}, {3, 1}}));
    EXPECT_EQ(fabric.speed({3, 1}), 100'000'000U);
    expect_round_trip(fabric);
}

TEST(FabricFile, TakesByteOrderMarksCarriageReturnsAndCapitals) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char letter : written_by_hand) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
    saved.replace(saved.find("hosts"), 5, "HOSTS");
    expect_same(parse_fabric(saved, "f"), parse_fabric(written_by_hand, "f"));
}

TEST(FabricFile, AShapeImpliesItsCablesUnlessTheyAreListed) {
    const std::string ring = "version = 1\nshape = 'ring:4'\nhosts = ['a', 'b', 'c', 'd']\n";
    EXPECT_EQ(parse_fabric(ring, "f").cabled_neighbours(0, {}), (std::vector<NodeId>{1, 3}));
    const Fabric uncabled = parse_fabric(ring + "cables = []", "f");
    EXPECT_TRUE(ports_of(uncabled).empty());
    expect_round_trip(uncabled);
    expect_round_trip(cabled("ts1:4x3", "1G", 1000));
}

TEST(FabricFile, RandomFabricsSurvivePrinting) {
    Random random(2);
    for (int trial = 0; trial < 100; trial++) expect_round_trip(random_fabric(random, 1 + random.below(20), true));
}

TEST(FabricFile, ErrorsNameThePlaceAndTheCause) {
    const std::string pair = "version = 1\nhosts = ['a', 'b']\n";
    const std::string shaped = "version = 1\nshape = '2x2'\n";
    std::string endless_key;
    for (int part = 0; part < 200'000; part++) endless_key += "a.";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"", "f:1:1: a fabric file begins with version = 1"},
        {"version = 2\nracks = 1", "f:1:11: this Yuba reads only version = 1"},
        {"version = 1\nhosts = ['a'", "f:2:"},
        {"version = 1\n[`cables]]", "f:2:2:"},
        {"version = 1\nh\u00f4tes = []", "f:2:2:"},
        {"version = 1e99", "f:1:11: this Yuba reads only version = 1"},
        {"version = 1\nhosts = []", "f:2:9: the fabric has no hosts"},
        {"version = 1\nhosts = ['a', 'A']", "f:2:15: host A is listed twice"},
        {"version = 1\nhosts = ['-oProxyCommand']", "f:2:10: \"-oProxyCommand\" is not a host name"},
        {"version = 1\nshape = '4x'", "f:2:9: shape \"4x\": length 2"},
        {"version = 1\nshape = '512x512'\nhosts = ['a']", "f:2:9: shape 512x512 has 262144 nodes, and the limit"},
        {pair + "cable = []", "f:3:1: a fabric file has no key \"cable\""},
        {pair + "speed = 1000", "f:3:9: a speed needs its unit"},
        {pair + "cables = [['a', 'c']]", "f:3:17: host \"c\" is not among the hosts"},
        {pair + "cables = [['a', 'a']]", "f:3:11: a cable joins host a to itself"},
        {pair + "cables = [['a']]", "f:3:11: a cable has 2 ends, not 1"},
        {pair + "cables = [['a:e0', 'b'],\n['b', 'a:e0']]", "f:4:1: interface e0 of host a is already in use"},
        {pair + "cables = [['a', {host = 'b', address = '10.0.0'}]]", "f:3:11: \"10.0.0\" is not an IPv4 or IPv6"},
        {pair + "switches = [{name = 's', ports = [{host = 'b', mac = '1:2'}]}]", "f:3:35: \"1:2\" is not a MAC"},
        {pair + "[[switches]]\nports = []", "f:3:1: a switch needs the key \"name\""},
        {shaped + "hosts = [{name = 'a', at = [0, 2]}]", "f:3:28: y is 2"},
        {shaped + "hosts = ['a', {name = 'b', at = '0,0'}]", "f:3:15: hosts a and b are both at 0,0"},
        {shaped + "hosts = ['a', 'b', 'c', 'd', 'e']", "f:3:30: host e falls past the last of the 4 nodes"},
        {pair + endless_key + "a = 1", "f:3:1: the line is too long"},
        {std::string(max_fabric_file_bytes + 1, ' '), "f: it is larger than the limit of 16 MiB"}};
    for (const auto& entry : cases) expect_refusal(error_of([&] { parse_fabric(entry.first, "f"); }), entry.second);
}

TEST(FabricFile, AHostHasAtMost255Ports) {
    std::string text = "version = 1\nhosts = ['a', 'b']\ncables = [";
    for (int cable = 0; cable < 255; cable++) text += "['a', 'b'],\n";
    EXPECT_EQ(parse_fabric(text + "]", "f").cables_between(0, 1).size(), 255U);
    expect_refusal(error_of([&] { parse_fabric(text + "['a', 'b']]", "f"); }),
                   "f:258:1: host a has more than the limit");
}

}  // namespace
}  // namespace yuba::test

#include <cstdlib>

#include "support.h"

namespace yuba::test {
namespace {

// Hides the real environment for a while.
class Environment {
public:
    explicit Environment(std::vector<const char*> assignments) : assignments_(std::move(assignments)) {
        assignments_.push_back(nullptr);
        environ = const_cast<char**>(assignments_.data());
    }
    Environment(const Environment&) = delete;
    Environment& operator=(const Environment&) = delete;
    ~Environment() { environ = real_; }

private:
    char** real_ = environ;
    std::vector<const char*> assignments_;
};

TEST(Settings, DefaultsRestrictNothing) {
    const Settings settings = settings_with();
    EXPECT_EQ(settings.port_range.first, 0);
    EXPECT_TRUE(settings.interfaces.empty());
    EXPECT_TRUE(settings.shared_memory);
    EXPECT_EQ(settings.gates, GateChoice::automatic);
    EXPECT_FALSE(settings.verbose);
}

TEST(Settings, WordsIgnoreCaseAndBlanks) {
    for (const char* on : {"on", " ON ", "1", "Yes", "\ttrue"}) EXPECT_TRUE(settings_with({{"verbose", on}}).verbose);
    for (const char* off : {"off", "0 ", "NO", "False"}) {
        EXPECT_FALSE(settings_with({{"shared_memory", off}}).shared_memory);
    }
    const std::map<std::string, GateChoice> choices = {{"Auto", GateChoice::automatic},
                                                       {" doubling", GateChoice::doubling},
                                                       {"RING", GateChoice::ring},
                                                       {"tree ", GateChoice::tree}};
    for (const auto& [word, choice] : choices) EXPECT_EQ(settings_with({{"gates", word}}).gates, choice) << word;
}

TEST(Settings, SleepAfterIsMicrosecondsOrOff) {
    EXPECT_EQ(settings_with().sleep_after, std::chrono::milliseconds(2));
    EXPECT_EQ(settings_with({{"sleep_after", "10000000"}}).sleep_after, std::chrono::seconds(10));
    EXPECT_EQ(settings_with({{"sleep_after", " OFF "}}).sleep_after, std::chrono::nanoseconds::max());
}

TEST(Settings, NumbersAreTakenUpToTheirLimits) {
    const std::map<std::string, size_t> sizes = {{"0", 0}, {" 100 ", 100}, {"3k", 3072}, {"512K", 524288}};
    for (const auto& [text, size] : sizes) {
        EXPECT_EQ(settings_with({{"local_eager_limit", text}}).local_eager_limit, size);
        EXPECT_EQ(settings_with({{"remote_eager_limit", text}}).remote_eager_limit, size);
    }
    for (const int seconds : {2, 86400}) {
        EXPECT_EQ(settings_with({{"peer_timeout", std::to_string(seconds)}}).peer_timeout.count(), seconds);
    }
    const std::map<std::string, std::pair<int, int>> ranges = {
        {"ANY", {0, 0}}, {"80", {80, 80}}, {"1-65535", {1, 65535}}, {" 5000 - 5010 ", {5000, 5010}}};
    for (const auto& [text, range] : ranges) {
        const PortRange ports = settings_with({{"port_range", text}}).port_range;
        EXPECT_EQ((std::pair<int, int>(ports.first, ports.last)), range) << text;
    }
}

TEST(Settings, InterfaceNamesKeepTheirCaseAndOrder) {
    EXPECT_EQ(settings_with({{"interfaces", " enP1, 10.0.0.0/8,,eth0 "}}).interfaces,
              (std::vector<std::string>{"enP1", "10.0.0.0/8", "eth0"}));
    EXPECT_TRUE(settings_with({{"interfaces", " All "}}).interfaces.empty());
}

TEST(Settings, ABadValueIsQuotedWithItsOrigin) {
    const std::map<std::string, std::vector<std::string>> bad = {
        {"port_range", {"0", "65536", "9-8", "-", "5-", "-5", "1-2-3", "http"}},
        {"interfaces", {",", " "}},
        {"sleep_after", {"10000001", "-1", "0.5", "2ms", "on"}},
        {"peer_timeout", {"1", "86401", "-3", "2.5", "30s"}},
        {"shared_memory", {"2", "maybe", " "}},
        {"local_eager_limit", {"513K", "524289", "K", "-1", "1M", "18014398509481984k", "99999999999999999999"}},
        {"gates", {"star", "ring,tree"}}};
    for (const auto& setting : bad) {
        for (const std::string& text : setting.second) {
            const std::string error = error_of([&] { settings_with({{setting.first, text}}); });
            EXPECT_TRUE(error.starts_with(setting.first + " is \"" + text + "\", but must be ")) << text << error;
        }
    }
}

TEST(Settings, McaBeatsLibfabricWhichBeatsThePlainVariable) {
    const auto gates_under = [](std::vector<const char*> assignments) {
        const Environment environment(std::move(assignments));
        return load_settings().gates;
    };
    EXPECT_EQ(gates_under({"YUBA_GATES=ring"}), GateChoice::ring);
    EXPECT_EQ(gates_under({"YUBA_GATES=ring", "FI_YUBA_GATES=tree"}), GateChoice::tree);
    EXPECT_EQ(gates_under({"YUBA_GATES=ring", "FI_YUBA_GATES=tree", "OMPI_MCA_yuba_gates=doubling"}),
              GateChoice::doubling);
    EXPECT_EQ(gates_under({"YUBA_GATES=ring", "FI_YUBA_GATES="}), GateChoice::ring);
    EXPECT_TRUE(error_of([&] { gates_under({"FI_YUBA_GATES=star"}); }).starts_with("FI_YUBA_GATES is"));
}

TEST(Settings, MisspeltVariablesAreListed) {
    const Environment environment(
        {"YUBA_GATE=ring", "YUBA_GATES=ring", "FI_YUBA_verbose=1", "OMPI_MCA_yuba_verbose=1", "HOME=YUBA_"});
    EXPECT_EQ(unknown_setting_variables(), (std::vector<std::string>{"YUBA_GATE", "FI_YUBA_verbose"}));
}

}  // namespace
}  // namespace yuba::test

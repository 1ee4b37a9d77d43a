#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "error_of.h"
#include "power/activity.h"
#include "power/channel.h"
#include "power/governor.h"
#include "power/magic_packet.h"
#include "power/wake_schedule.h"

namespace yuba::power {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Time epoch = Time() + 1000s;

// A host, its suspend command and two jobs, around a governor. The command sets the suspension going at some moment,
// and may end before the host sleeps or after it wakes.
struct RacedHost {
    enum class Command { none, started, has_acted };

    Governor governor{60s, 30s, epoch};
    bool trusts_the_command = false;  // the mistake of taking the command's end for that of the suspension
    int jobs = 0;
    Command command = Command::none;
    bool is_doomed = false;
    bool is_asleep = false;

    [[nodiscard]] bool has_lost_a_job() const { return jobs > 0 && (is_doomed || is_asleep); }

    // The host after each thing that may happen next.
    [[nodiscard]] std::vector<RacedHost> successors() const {
        std::vector<RacedHost> all;
        if (is_asleep) {
            all.push_back(*this);
            all.back().is_asleep = false;
            all.back().governor.note_resumed(epoch);
            return all;
        }
        const auto when = [&](bool is_possible, auto happen) {
            if (is_possible) happen(all.emplace_back(*this));
        };
        when(jobs < 2, [](RacedHost& host) { host.jobs += host.governor.try_hold() ? 1 : 0; });
        when(jobs > 0, [](RacedHost& host) { --host.jobs, host.governor.release(epoch); });
        when(true, [](RacedHost& host) {
            if (host.governor.try_suspend(epoch)) host.command = Command::started;
        });
        when(command == Command::started,
             [](RacedHost& host) { host.command = Command::has_acted, host.is_doomed = true; });
        when(command == Command::started, [](RacedHost& host) { host.end_command(false); });
        when(command != Command::none, [](RacedHost& host) { host.end_command(true); });
        when(is_doomed, [](RacedHost& host) { host.is_doomed = false, host.is_asleep = true; });
        when(governor.is_suspending() && command == Command::none && !is_doomed,
             [](RacedHost& host) { host.governor.abandon(epoch); });
        return all;
    }

    void end_command(bool succeeded) {
        command = Command::none;
        governor.note_command_ended(succeeded, epoch);
        if (trusts_the_command) governor.abandon(epoch);
    }
};

template <typename Condition>
bool can_reach(const RacedHost& host, int steps, const Condition& condition) {
    return condition(host) || (steps > 0 && std::ranges::any_of(host.successors(), [&](const RacedHost& next) {
                                   return can_reach(next, steps - 1, condition);
                               }));
}

TEST(Governor, NoOrderOfEventsLosesAJob) {
    const auto loses_a_job = [](const RacedHost& host) { return host.has_lost_a_job(); };
    EXPECT_FALSE(can_reach({}, 10, loses_a_job));
    EXPECT_TRUE(can_reach({.trusts_the_command = true}, 4, loses_a_job));
}

TEST(Governor, NoOrderOfEventsBarsJobsOrSleepForGood) {
    EXPECT_FALSE(can_reach({}, 6, [](const RacedHost& host) {
        return !can_reach(host, 4, [](const RacedHost& later) { return later.jobs > 0; }) ||
               !can_reach(host, 5, [](const RacedHost& later) { return later.is_asleep; });
    }));
}

TEST(Governor, IdleTimeRunsFromTheLastUse) {
    Governor governor(60s, 5s, epoch);
    EXPECT_EQ(governor.deadline(), epoch + 60s);
    governor.note_activity(epoch + 10s);
    EXPECT_EQ(governor.deadline(), epoch + 70s);
    ASSERT_TRUE(governor.try_hold() && governor.try_hold());
    governor.release(epoch + 100s);
    EXPECT_EQ(governor.deadline(), Time::max());
    governor.release(epoch + 200s);
    EXPECT_EQ(governor.deadline(), epoch + 260s);
    EXPECT_EQ(Governor(std::nullopt, 5s, epoch).deadline(), Time::max());
}

TEST(Governor, AWokenHostWaitsForItsCaller) {
    Governor governor(1s, 5s, epoch);
    ASSERT_TRUE(governor.try_suspend(epoch + 1s));
    governor.note_command_ended(true, epoch + 2s);
    EXPECT_EQ(governor.deadline(), epoch + 7s);
    governor.note_resumed(epoch + 3s);
    EXPECT_EQ(governor.deadline(), epoch + 33s);
    ASSERT_TRUE(governor.try_hold());
    governor.release(epoch + 4s);
    EXPECT_EQ(governor.deadline(), epoch + 5s);
}

TEST(WakeSchedule, RepeatsCountAgainstTheRateAndEveryHostGetsItsTime) {
    WakeSchedule schedule(2, 5s);
    for (size_t host = 0; host < 4; ++host) schedule.add(host);
    std::vector<std::pair<size_t, Duration>> packets;
    for (Duration time = 0ms; time <= 3s; time += 10ms) {
        if (const auto host = schedule.take_due(epoch + time)) packets.emplace_back(*host, time);
        if (time == 600ms) schedule.remove(1);
    }
    using testing::Pair;
    EXPECT_THAT(packets, ElementsAre(Pair(0, 0ms), Pair(1, 500ms), Pair(2, 1000ms), Pair(3, 1500ms), Pair(0, 2000ms),
                                     Pair(2, 2500ms), Pair(3, 3000ms)));
    EXPECT_FALSE(schedule.is_hopeless(3, epoch + 6999ms));
    EXPECT_TRUE(schedule.is_hopeless(3, epoch + 7s));
}

host::IpAddress ip(const char* text) { return host::IpAddress::parse(text).value(); }

TEST(MagicPacket, GoesWhereItCanArrive) {
    const std::vector<host::Interface> ours = {
        {"eth0", ip("10.0.0.1"), 24, false}, {"eth0", ip("10.0.0.9"), 24, false}, {"eth1", ip("10.1.0.1"), 30, false}};
    const WakePort near{{1}, ip("10.0.0.2")};
    const WakePort far{{2}, ip("10.1.7.2")};
    const WakePort unknown{{3}, std::nullopt};
    EXPECT_THAT(plan_broadcasts(std::array{near, far, near}, ours), ElementsAre(Broadcast{{1}, "eth0"}));
    EXPECT_THAT(plan_broadcasts(std::array{far}, ours), ElementsAre(Broadcast{{2}, "eth0"}, Broadcast{{2}, "eth1"}));
    EXPECT_THAT(plan_broadcasts(std::array{near, unknown}, ours),
                ElementsAre(Broadcast{{1}, "eth0"}, Broadcast{{3}, "eth0"}, Broadcast{{3}, "eth1"}));
}

TEST(Seals, ARequestServesOneCallToOneHost) {
    const Key key{1};
    Seals agent(key, ip("10.0.0.2"));
    Seals caller(key, ip("10.0.0.2"));
    const Record challenge = agent.seal(0, "");
    EXPECT_THROW(Seals(Key{2}, ip("10.0.0.2")).check(challenge), ProtocolError);
    EXPECT_THROW(Seals(key, ip("10.0.0.3")).check(challenge), ProtocolError);
    caller.check(challenge);
    const Record request = caller.seal(static_cast<uint8_t>(Request::suspend), "");

    Seals next_call(key, ip("10.0.0.2"));
    next_call.seal(0, "");
    EXPECT_THROW(next_call.check(request), ProtocolError);
    EXPECT_THROW(agent.check(challenge), ProtocolError);
    for (size_t byte = 0; byte < sizeof(Record); ++byte) {
        Record damaged = request;
        reinterpret_cast<unsigned char*>(&damaged)[byte] ^= 1U;
        EXPECT_THROW(agent.check(damaged), ProtocolError) << byte;
    }
    agent.check(request);
    const Record reply = agent.seal(0, "a\033[2J" + std::string(500, 'x'));
    caller.check(reply);
    EXPECT_EQ(reply.printable_detail(), "a?[2J" + std::string(195, 'x'));
}

TEST(PowerFile, DefaultsDoNothing) {
    const Config config = parse_config("", "/etc/yuba/power.toml");
    EXPECT_FALSE(config.has_agents());
    EXPECT_EQ(config.command, "systemctl suspend");
    EXPECT_EQ(config.key_file, "/etc/yuba/power.key");
}

TEST(PowerFile, IsReadAsPeopleWriteIt) {
    const Config config = parse_config(
        "\xEF\xBB\xBF"
        "Enabled = true\r\n\r\nHEAD = [' a ', 'b']\r\nidle_time = '1.5 Hours'\r\nmax_load = 1\r\n"
        "fabric = 'f.toml'\r\nkey_file = '/k'\r\nwake_timeout = '250ms'\r\nignored_programs = []\r\nport = 7",
        "x/power.toml");
    EXPECT_TRUE(config.enabled);
    EXPECT_THAT(config.heads, ElementsAre("a", "b"));
    EXPECT_EQ(config.idle_time, 90min);
    EXPECT_EQ(config.max_load, 1);
    EXPECT_EQ(config.fabric_file, "x/f.toml");
    EXPECT_EQ(config.key_file, "/k");
    EXPECT_EQ(config.wake_timeout, 250ms);
    EXPECT_THAT(config.ignored_programs, ElementsAre());
    EXPECT_EQ(config.port, 7);
    EXPECT_EQ(parse_config("idle_time = 'Never'", "p").idle_time, std::nullopt);
}

TEST(PowerFile, ErrorsNameThePlaceAndTheCause) {
    for (const auto& [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
             {"enabled = true", "p:1:11: name the host that must never sleep"},
             {"enabled = 'yes'", "p:1:11: enabled must be true or false"},
             {"\nidle = '5 min'", "p:2:1: a power file has no key \"idle\""},
             {"idle_time = 15", "p:1:13: \"15\" is not a time"},
             {"idle_time = '-1 s'", "not between"},
             {"idle_time = 'nan s'", "not between"},
             {"hold_timeout = '1 s'", "from 2 s"},
             {"port = 65536", "from 1 to 65535"},
             {"wake_rate = 0", "hosts a second"},
             {"max_load = nan", "above 0"},
             {"command = ' '", "empty"},
             {"head = [1]", "a name in quotes"},
             {"wake_address = 'all'", "not an IPv4 address"}}) {
        EXPECT_THAT(test::error_of([text = text] { parse_config(text, "p"); }), HasSubstr(error));
    }
}

// A /proc that holds init as 1, and the agent as 2.
class ActivityTest : public testing::Test {
protected:
    struct Process {
        std::string name;
        std::string argument{};
        char state = 'S';
        int terminal = 0;
        uint32_t login_user = UINT32_MAX;
        int flags = 0;
    };

    void SetUp() override {
        write(1, {"systemd"});
        write(2, {.name = "yuba", .login_user = 0});
        std::filesystem::create_symlink("2", proc / "self");
    }
    void TearDown() override { std::filesystem::remove_all(proc); }

    // Each has used ten ticks.
    void write(int id, const Process& process) {
        const std::filesystem::path folder = proc / std::to_string(id);
        std::filesystem::create_directories(folder);
        std::ofstream(folder / "stat") << fmt::format("{} ({}) {} 1 1 1 {} -1 {} 9 9 9 9 1 2 3 4 20 0 1\n", id,
                                                      process.name, process.state, process.terminal, process.flags);
        std::ofstream(folder / "loginuid") << process.login_user;
        std::ofstream(folder / "cmdline") << process.name << '\0' << process.argument << '\0';
    }

    Activity with(const Process& process) {
        write(3, process);
        return survey_activity({"a-very-long-agent-name"}, proc);
    }

    static constexpr int pseudo_terminal = 136 << 8;
    static constexpr int kernel_thread = 0x200000;
    std::filesystem::path proc = testing::TempDir() + fmt::format("yuba-proc-{}", getpid());
};

TEST_F(ActivityTest, FindsJobsLoginsAndDiskWork) {
    EXPECT_EQ(with({"orted"}).occupant, "a job (orted, process 3)");
    EXPECT_TRUE(with({"mpirun.openmpi"}).has_job);
    EXPECT_TRUE(with({"yuba", "relay"}).has_job);
    EXPECT_TRUE(with({"slurmstepd"}).has_job);
    EXPECT_THAT(with({"slurmctld"}).occupant, HasSubstr("controller"));
    EXPECT_EQ(with({.name = "a) S (b", .terminal = pseudo_terminal}).occupant, "a login (a) S (b, process 3)");
    EXPECT_THAT(with({.name = "scp", .login_user = 1000}).occupant, HasSubstr("a login"));
    EXPECT_THAT(with({.name = "bash", .login_user = 0}).occupant, HasSubstr("a login"));
    EXPECT_THAT(with({.name = "rsync", .state = 'D'}).occupant, HasSubstr("disk work"));
}

TEST_F(ActivityTest, PassesOverWhatIsAlwaysThere) {
    for (const Process& process :
         std::initializer_list<Process>{{"yuba", "power"},
                                        {"slurmstepd", "infinity"},
                                        {.name = "orted", .state = 'Z'},
                                        {.name = "agetty", .terminal = 4 << 8},
                                        {.name = "gnome-shell", .login_user = 113},
                                        {.name = "a-very-long-age", .login_user = 1000},
                                        {.name = "kworker", .state = 'D', .flags = kernel_thread}}) {
        EXPECT_EQ(with(process).occupant, "");
    }
}

TEST_F(ActivityTest, CountsNeitherItselfNorWhatStrangersCause) {
    EXPECT_EQ(with({.name = "nfsd", .flags = kernel_thread}).processor_time, 200ms);
    EXPECT_EQ(with({.name = "ksoftirqd/0", .flags = kernel_thread}).processor_time, 100ms);
}

TEST(LoadMeter, AveragesOverASecondOrMore) {
    LoadMeter meter(50s, epoch);
    EXPECT_DOUBLE_EQ(meter.measure(50010ms, epoch + 10ms), 0.01);
    EXPECT_DOUBLE_EQ(meter.measure(54s, epoch + 2s), 2);
    EXPECT_DOUBLE_EQ(meter.measure(54s, epoch + 2100ms), 2);
    EXPECT_DOUBLE_EQ(meter.measure(53s, epoch + 3s), 0);
}

}  // namespace
}  // namespace yuba::power

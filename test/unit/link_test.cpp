#include "host/interfaces.h"
#include "link/handshake.h"
#include "link/sockets.h"
#include "support.h"

namespace yuba::test {
namespace {

using host::IpAddress;
using link::Address;
using link::Greeting;
using link::Handshake;
using Words = std::vector<std::string>;

IpAddress ip(const std::string& text) {
    const std::optional<IpAddress> address = IpAddress::parse(text);
    if (!address) throw Error("{} is no address", text);
    return *address;
}

std::vector<IpAddress> ips(const Words& words) {
    std::vector<IpAddress> addresses;
    std::ranges::transform(words, std::back_inserter(addresses), ip);
    return addresses;
}

Words texts(const std::vector<IpAddress>& addresses) {
    Words words;
    std::ranges::transform(addresses, std::back_inserter(words), &IpAddress::text);
    return words;
}

TEST(IpAddress, RefusesOtherText) {
    for (const char* text : {"", "eth0", "10.0.0", "10.0.0.256", "10.0.0.1/8", "fd00:::1"}) {
        EXPECT_FALSE(IpAddress::parse(text)) << text;
    }
}

TEST(IpAddress, SharesAPrefixUpToTheFirstBitThatDiffers) {
    const IpAddress zeros = ip("::");
    for (unsigned differing = 0; differing < 128; ++differing) {
        std::array<unsigned char, IpAddress::v6_size> bytes{};
        bytes[differing / 8] = 0x80U >> differing % 8;
        for (unsigned bits = 0; bits <= 128; ++bits) {
            ASSERT_EQ(IpAddress(bytes).shares_prefix(zeros, bits), bits <= differing);
        }
    }
    EXPECT_FALSE(ip("0.0.0.0").shares_prefix(zeros, 0));
}

TEST(Address, HoldsAsManyIpAddressesAsFit) {
    const auto kept = [](const Words& offered) { return texts(Address::create(1, 2, ips(offered)).ip_addresses()); };
    EXPECT_EQ(kept({}), Words());
    EXPECT_EQ(kept({"10.0.0.1", "fd00::1", "fd00::2", "10.0.0.2"}), (Words{"10.0.0.1", "fd00::1", "10.0.0.2"}));
    EXPECT_EQ(kept({"fd00::1", "fd00::2", "10.0.0.1"}), (Words{"fd00::1", "fd00::2"}));
    const Words many(20, "10.0.0.1");
    EXPECT_EQ(kept(many), Words(sizeof(Address::ips) / IpAddress::v4_size, "10.0.0.1"));
}

TEST(Address, IsParsedOnlyAtItsOwnSizeAndVersion) {
    Address address = Address::create(1, 2, {});
    const auto bytes = std::as_bytes(std::span(&address, 1));
    EXPECT_EQ(Address::parse(bytes).id(), address.id());
    EXPECT_NE(Address::create(1, 2, {}).id(), address.id());
    EXPECT_THROW(Address::parse(bytes.subspan(1)), ProtocolError);
    ++address.version;
    EXPECT_THROW(Address::parse(bytes), ProtocolError);
}

std::vector<host::Interface> busy_host() {
    return {{"lo", ip("127.0.0.1"), 8, true},
            {"docker0", ip("172.17.0.1"), 16, false},
            {"eth0", ip("fd00::5"), 64, false},
            {"eth0", ip("192.168.1.5"), 24, false},
            {"eth1", ip("10.1.2.3"), 16, false}};
}

TEST(Interfaces, OfferIpv4FirstAndBridgesLast) {
    EXPECT_EQ(texts(host::offered_addresses(busy_host(), {})),
              (Words{"192.168.1.5", "10.1.2.3", "fd00::5", "172.17.0.1"}));
}

TEST(Interfaces, OfferWhatTheSettingNamesInItsOrder) {
    const auto offered = [](const Words& wanted) { return texts(host::offered_addresses(busy_host(), wanted)); };
    EXPECT_EQ(offered({"eth1", "eth0"}), (Words{"10.1.2.3", "192.168.1.5", "fd00::5"}));
    EXPECT_EQ(offered({"fd00::/8", "10.0.0.0/15", "eth1"}), (Words{"fd00::5", "10.1.2.3"}));
    EXPECT_EQ(offered({"absent", "lo", "192.168.1.5"}), (Words{"127.0.0.1", "192.168.1.5"}));
    for (const char* bad : {"absent", "eth", "10.0.0.0/16", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/8x"}) {
        EXPECT_NE(error_of([&] { offered({bad}); }).find(bad), std::string::npos) << bad;
    }
}

TEST(Interfaces, PreferOurSubnetsAndDistrustOurOwnAddresses) {
    std::vector<IpAddress> candidates = ips({"172.17.0.1", "172.17.0.2", "10.2.0.1", "10.1.9.9", "fd00::6"});
    host::sort_by_promise(candidates, busy_host());
    EXPECT_EQ(texts(candidates), (Words{"10.1.9.9", "fd00::6", "172.17.0.2", "10.2.0.1", "172.17.0.1"}));
}

using Sockets = WithSockets;

TEST_F(Sockets, SeeOnlyLoopbackHere) {
    const std::vector<host::Interface> interfaces = host::list_interfaces();
    EXPECT_FALSE(interfaces.empty());
    EXPECT_TRUE(std::ranges::all_of(interfaces, &host::Interface::loopback));
}

TEST_F(Sockets, TakeEachPortOfTheRangeOnce) {
    const Settings settings = settings_with({{"port_range", "5000-5001"}});
    const std::array listeners = {link::listen_on_tcp(settings), link::listen_on_tcp(settings)};
    EXPECT_EQ(listeners[0].port, 5000);
    EXPECT_EQ(listeners[1].port, 5001);
    EXPECT_NE(error_of([&] { link::listen_on_tcp(settings); }).find("port_range"), std::string::npos);
}

class Handshakes : public testing::Test {
protected:
    struct Call {
        Handshake caller;
        Handshake called;
        std::vector<Greeting> wire{};

        // `alter` gets each greeting on its way, and its number.
        void run(const std::function<void(Greeting&, size_t)>& alter = [](Greeting&, size_t) {}) {
            for (std::optional<Greeting> next = caller.hello(); next;) {
                alter(*next, wire.size());
                wire.push_back(*next);
                next = (wire.size() % 2 == 1 ? called : caller).answer(*next);
            }
        }
    };

    [[nodiscard]] Call call(const Address& dialled) const { return {Handshake(ours, dialled, 7), Handshake(theirs)}; }

    // Returns how many greetings had been sent when the call failed.
    size_t fails_after(const std::function<void(Greeting&, size_t)>& alter) const {
        Call altered = call(theirs);
        EXPECT_THROW(altered.run(alter), ProtocolError);
        EXPECT_FALSE(altered.caller.is_done());
        return altered.wire.size();
    }

    Address ours = Address::create(1, 1000, {});
    Address theirs = Address::create(2, 2000, {});
};

TEST_F(Handshakes, TellEachEndWhoTheOtherIsButKeepTokensOffTheWire) {
    Call good = call(theirs);
    good.run();
    EXPECT_TRUE(good.caller.is_done() && good.called.is_done());
    EXPECT_EQ(good.called.peer().token, ours.token);
    EXPECT_EQ(good.called.peer().port, 1000);
    EXPECT_EQ(good.called.hello().generation, 7U);
    EXPECT_EQ(good.caller.peer().token, theirs.token);
    for (const Address& address : {ours, theirs}) {
        const auto token = std::as_bytes(std::span(address.token));
        for (const auto half : {token.first(token.size() / 2), token.last(token.size() / 2)}) {
            EXPECT_EQ(memmem(good.wire.data(), good.wire.size() * sizeof(Greeting), half.data(), half.size()), nullptr);
        }
    }
}

TEST_F(Handshakes, FailForACallerWithTheWrongToken) {
    Address guessed = theirs;
    guessed.token[3] ^= 1U;
    Call wrong = call(guessed);
    EXPECT_THROW(wrong.run(), ProtocolError);
    EXPECT_EQ(wrong.wire.size(), 1U);

    // The id is public, so knowing it must not be enough.
    Call informed = call(guessed);
    EXPECT_THROW(informed.run([&](Greeting& greeting, size_t) { greeting.called = theirs.id(); }), ProtocolError);
    EXPECT_FALSE(informed.caller.is_proven() || informed.called.is_proven());
}

TEST_F(Handshakes, FailAtOnceOnAForeignOrAlteredGreeting) {
    for (size_t at = 0; at < 4; ++at) {
        const auto only_there = [at](auto change) {
            return [=](Greeting& greeting, size_t number) {
                if (number == at) change(greeting);
            };
        };
        EXPECT_EQ(fails_after(only_there([](Greeting& greeting) { ++greeting.version; })), at + 1);
        EXPECT_EQ(fails_after(only_there([](Greeting& greeting) { ++greeting.magic[0]; })), at + 1);
        EXPECT_EQ(fails_after(only_there([](Greeting& greeting) { greeting.step = Greeting::Step::refusal; })), at + 1);
        // Nothing in a hello can be checked before the challenge.
        EXPECT_EQ(fails_after(only_there([](Greeting& greeting) { ++greeting.sealed[40]; })),
                  std::max<size_t>(at + 1, 2));
    }
    EXPECT_EQ(fails_after([](Greeting& greeting, size_t) { ++greeting.called; }), 1U);
    EXPECT_EQ(fails_after([](Greeting& greeting, size_t) { ++greeting.generation; }), 2U);
}

TEST_F(Handshakes, FailOnAReplay) {
    Call earlier = call(theirs);
    earlier.run();
    Handshake called(theirs);
    Greeting reflected = called.answer(earlier.wire[0]).value_or(Greeting());
    EXPECT_THROW(called.answer(earlier.wire[2]), ProtocolError);
    reflected.step = Greeting::Step::proof;
    EXPECT_THROW(called.answer(reflected), ProtocolError);
    EXPECT_FALSE(called.is_proven());
    EXPECT_THROW(call(theirs).caller.answer(earlier.wire[1]), ProtocolError);
}

}  // namespace
}  // namespace yuba::test

#include <deque>

#include "net/packet_reader.h"
#include "net/reassembly.h"
#include "net/send_log.h"
#include "recorder.h"
#include "relay/credit_pool.h"

namespace yuba::test {
namespace {

using net::FrameHead;
using net::PacketHeader;
using net::PacketKind;

// A send log and the reassembly at its far end, with the network between them in the test's hands.
class Line {
public:
    enum class Keeping { copy, loan, loan_then_copy };

    void send(size_t size, Keeping keeping) {
        const Frame& frame = sent_.emplace_back(Frame{sent_.size(), random_.bytes(size)});
        const FrameHead head{size, frame.header()};
        Bytes passing = frame.payload;
        std::byte* place = keeping == Keeping::copy   ? log.append(sizeof head + size)
                           : keeping == Keeping::loan ? log.append(sizeof head, frame.payload, false)
                                                      : log.append(sizeof head, passing, true);
        std::memcpy(place, &head, sizeof head);
        if (keeping == Keeping::copy) std::ranges::copy(frame.payload, place + sizeof head);
        if (keeping == Keeping::loan_then_copy) log.keep_loan();
    }

    void send_a_mixture() {
        for (const size_t size : {5, 0, 70, 1, 0, 33}) send(size, static_cast<Keeping>(size % 3));
    }

    void carry(uint64_t offset, size_t size) {
        for (const uint64_t end = std::min(offset + size, log.end()); offset < end;) {
            std::array<iovec, 4> room{};
            std::span<iovec> pieces = room;
            if (log.gather(offset, end - offset, pieces) == 0) throw Error("the log hides bytes");
            for (const iovec& piece : pieces) {
                reassembly.take(offset, {static_cast<const std::byte*>(piece.iov_base), piece.iov_len});
                offset += piece.iov_len;
            }
        }
    }

    // Whether every frame came exactly once, and the log then lets go of it.
    bool has_ended_well() {
        log.release_before(reassembly.received());
        return std::ranges::equal(recorder.senders[0].frames, sent_) && log.copied() == 0;
    }

    net::BlockPool pool;
    net::SendLog log{pool};
    Recorder recorder;
    net::FrameReader reader{recorder.senders[0], recorder};
    net::Reassembly reassembly{reader};

private:
    Random random_{1};
    std::deque<Frame> sent_;
};

constexpr size_t mixture_size = 6 * sizeof(FrameHead) + 109;

TEST(Stream, MayBeCutAnywhereAndComeBackwards) {
    for (size_t piece = 1; piece <= mixture_size; ++piece) {
        Line line;
        line.send_a_mixture();
        ASSERT_EQ(line.log.end(), mixture_size);
        for (size_t number = mixture_size / piece + 1; number-- > 0;) line.carry(number * piece, piece);
        ASSERT_TRUE(line.has_ended_well()) << piece;
    }
}

TEST(Stream, MayRestartAtEveryByte) {
    for (size_t reached = 0; reached <= mixture_size; ++reached) {
        for (size_t restart = 0; restart <= reached; restart += 1 + reached % 5) {
            Line line;
            line.send_a_mixture();
            line.carry(0, reached);
            line.log.release_before(restart);
            line.carry(restart, mixture_size);
            ASSERT_TRUE(line.has_ended_well()) << reached << ", then " << restart;
        }
    }
}

TEST(Stream, SurvivesRandomLossRepeatsAndOvertaking) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        Random random(seed);
        Line line;
        uint64_t acknowledged = 0;
        for (int step = 0; step < 400; ++step) {
            const size_t size = random.below(random.one_in(20) ? net::max_frame_payload + 1 : 3000);
            if (random.one_in(2)) line.send(size, static_cast<Line::Keeping>(random.below(3)));
            line.carry(acknowledged + random.below(2) * random.below(100'000), random.below(50'000));
            if (random.one_in(4)) line.log.release_before(acknowledged = line.reassembly.received());
        }
        line.carry(acknowledged, line.log.end());
        EXPECT_TRUE(line.has_ended_well()) << seed;
    }
}

TEST(Stream, OffersALandingOnlyInsideAPayload) {
    Line line;
    line.recorder.landing_place.resize(1000);
    line.send(100, Line::Keeping::copy);
    line.carry(0, sizeof(FrameHead) - 1);
    EXPECT_TRUE(line.reader.landing().empty());
    line.carry(0, sizeof(FrameHead) + 30);
    EXPECT_EQ(line.reader.landing().size(), 70U);
    line.carry(0, line.log.end());
    EXPECT_TRUE(line.reader.landing().empty());
}

TEST(Stream, RefusesHugeFramesAndBytesFarAhead) {
    Line line;
    const FrameHead head{net::max_frame_payload + 1, {.kind = link::FrameKind::message}};
    EXPECT_THROW(line.reassembly.take(net::max_ahead, std::as_bytes(std::span(&head, 1))), ProtocolError);
    EXPECT_THROW(line.reassembly.take(0, std::as_bytes(std::span(&head, 1))), ProtocolError);
}

const net::Route three_steps{{1, 5000, 7}, {4, 6000, 9}, {{2, 10, 20, 0}, {3, 21, 30, 0}, {4, 31, 40, 1}}};

Bytes packet_of(const PacketHeader& header, const net::Route& route, const Bytes& payload = {}) {
    std::array<std::byte, net::head_size(net::max_steps)> head{};
    Bytes bytes(head.begin(), head.begin() + net::write_head(header, route, head));
    bytes.insert(bytes.end(), payload.begin(), payload.end());
    return bytes;
}

TEST(Packets, MayBeCutAnywhere) {
    const Bytes payload = Random(1).bytes(50);
    Bytes wire;
    for (const Bytes& packet : {packet_of({.offset = uint64_t{1} << 40U, .size = 50, .step = 1}, three_steps, payload),
                                packet_of({.kind = PacketKind::probe}, {}), packet_of({.size = 50}, {}, payload)}) {
        wire.insert(wire.end(), packet.begin(), packet.end());
    }
    for (size_t cut = 1; cut <= wire.size(); ++cut) {
        std::vector<std::pair<net::Packet, Bytes>> packets;
        net::PacketReader reader;
        for (size_t start = 0; start < wire.size(); start += cut) {
            reader.consume(
                std::span(wire).subspan(start, std::min(cut, wire.size() - start)), [&](const net::Piece& piece) {
                    if (piece.start == 0) packets.emplace_back(piece.packet, Bytes());
                    packets.back().second.insert(packets.back().second.end(), piece.bytes.begin(), piece.bytes.end());
                });
        }
        ASSERT_EQ(packets.size(), 3U) << cut;
        EXPECT_EQ(packets[0].first.header.offset, uint64_t{1} << 40U);
        EXPECT_TRUE(packets[0].first.route.steps == three_steps.steps && packets[2].first.route.steps.empty());
        EXPECT_TRUE(packets[0].second == payload && packets[1].second.empty() && packets[2].second == payload);
    }
}

TEST(Packets, AreChecked) {
    net::Route falling = three_steps;
    falling.steps[1].network = 2;
    for (const Bytes& packet :
         {packet_of({.size = net::max_direct_payload + 1}, {}),
          packet_of({.size = net::max_relayed_payload + 1}, three_steps),
          packet_of({.size = 1, .kind = PacketKind::answer}, {}), packet_of({.kind = static_cast<PacketKind>(7)}, {}),
          packet_of({.step = 3}, three_steps), packet_of({.kind = PacketKind::credit, .subject = 16}, {}),
          packet_of({}, falling)}) {
        EXPECT_THROW(net::PacketReader().consume(packet, [](const net::Piece& /*piece*/) {}), ProtocolError);
    }
}

TEST(Packets, FindTheirWayBack) {
    const net::Route back = three_steps.back_from(1);
    EXPECT_TRUE(back.source == three_steps.destination && back.destination == three_steps.source);
    EXPECT_TRUE(std::ranges::equal(back.steps, std::to_array<net::Step>({{2, 30, 21}, {1, 20, 10}})));
}

TEST(Names, AreReadOnlyWithTheJobsKey) {
    const link::Name name{3, 5000, 77};
    EXPECT_EQ(link::Name::of(name.token({1}), {1}), name);
    EXPECT_EQ(link::Name::of(name.token({1}), {2}), std::nullopt);
}

TEST(CreditPool, StaysWithinItsCapacityAndLetsEverySenderOn) {
    Random random(1);
    relay::CreditPool pool;
    std::vector<relay::CreditPool::Account> accounts(20);
    std::vector<size_t> credit(accounts.size(), net::least_credit);
    for (size_t step = 0; step < 20'000; ++step) {
        // The later senders find the pool in the hands of the first.
        const size_t sender = random.below(1 + step * accounts.size() / 15'000) % accounts.size();
        const size_t cost = 1 + random.below(net::max_packet_credit);
        ASSERT_GE(credit[sender], net::max_packet_credit + 8 * 1024);
        relay::CreditPool::spend(accounts[sender], cost);
        credit[sender] += pool.release(accounts[sender], cost, true) - cost;
        ASSERT_LE(pool.lent(), relay::CreditPool::capacity);
    }
    for (const auto& account : accounts) EXPECT_GT(account.extra, relay::CreditPool::capacity / accounts.size() / 2);
    EXPECT_THROW(relay::CreditPool::spend(accounts[0], credit[0] + 1), ProtocolError);
    for (auto& account : accounts) pool.close(account);
    EXPECT_EQ(pool.lent(), 0U);
}

}  // namespace
}  // namespace yuba::test

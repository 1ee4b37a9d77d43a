#include <deque>

#include "net/frame_reader.h"
#include "net/send_log.h"
#include "recorder.h"

namespace yuba::test {
namespace {

using net::Purpose;
using net::WireHeader;

// A send log and the reader at its far end, with the connection between them in the test's hands.
class Line {
public:
    void send(size_t size, bool lend) {
        const Frame& frame = sent_.emplace_back(Frame{sent_.size(), random_.bytes(size)});
        const auto sequence = static_cast<uint32_t>(sent_.size());
        const WireHeader header{.sequence = sequence, .size = static_cast<uint32_t>(size), .frame = frame.header()};
        std::byte* place = lend ? log.append(sequence, 0, frame.payload) : log.append(sequence, size);
        std::memcpy(place, &header, sizeof header);
        if (!lend) std::ranges::copy(frame.payload, place + sizeof header);
    }

    // What the connection takes, up to `limit` bytes.
    Bytes take(size_t limit = SIZE_MAX) {
        Bytes bytes;
        while (bytes.size() < limit && log.unwritten() != 0) {
            std::array<iovec, 4> pieces{};
            const size_t before = bytes.size();
            for (const iovec& piece : std::span(pieces).first(log.gather_unwritten(pieces))) {
                const auto* first = static_cast<const std::byte*>(piece.iov_base);
                bytes.insert(bytes.end(), first, first + std::min(piece.iov_len, limit - bytes.size()));
            }
            if (bytes.size() == before) throw Error("the log hides unwritten bytes");
            log.mark_written(bytes.size() - before);
        }
        return bytes;
    }
    void carry(size_t limit = SIZE_MAX) { reader.consume(take(limit)); }
    void hear(const WireHeader& header) { reader.consume(std::as_bytes(std::span(&header, 1))); }
    void acknowledge() { log.release_through(reader.acknowledge()); }
    void reconnect() {
        log.rewind();
        reader.restart();
    }

    void send_a_mixture() {
        for (const size_t size : {5, 0, 70, 1, 0, 33}) send(size, size > 30);
    }

    // Carries the rest, and returns whether every frame came exactly once and the log let go of it.
    bool ends_well() {
        carry();
        acknowledge();
        return std::ranges::equal(recorder.senders[0].frames, sent_) && reader.received() == sent_.size() &&
               log.copied() == 0;
    }

    net::BlockPool pool;
    net::SendLog log{pool};
    Recorder recorder;
    net::FrameReader reader{recorder.senders[0], recorder};

private:
    Random random_{1};
    std::deque<Frame> sent_;
};

constexpr size_t mixture_size = 6 * sizeof(WireHeader) + 109;

TEST(Stream, MayBeCutAnywhere) {
    for (size_t piece = 1; piece <= mixture_size; ++piece) {
        Line line;
        line.send_a_mixture();
        ASSERT_EQ(line.log.unwritten(), mixture_size);
        while (line.log.unwritten() != 0) line.carry(piece);
        ASSERT_TRUE(line.ends_well()) << piece;
    }
}

TEST(Stream, MayRestartAtEveryByte) {
    for (size_t first = 0; first <= mixture_size; ++first) {
        for (size_t second = first % 23; second <= mixture_size; second += 23) {
            Line line;
            line.send_a_mixture();
            for (const size_t position : {first, second}) {
                line.carry(position);
                if (second % 2 == 0) line.acknowledge();
                line.reconnect();
            }
            ASSERT_TRUE(line.ends_well()) << first << ", then " << second;
        }
    }
}

TEST(Stream, SurvivesRandomLossAndLateAcknowledgements) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        Random random(seed);
        Line line;
        for (int step = 0; step < 400; ++step) {
            const size_t size = random.below(random.one_in(20) ? net::BlockPool::max_copied_payload + 1 : 3000);
            if (random.one_in(2)) line.send(size, random.one_in(4));
            if (random.one_in(2)) line.carry(random.below(50'000));
            if (random.one_in(4)) line.acknowledge();
            if (!random.one_in(20)) continue;
            line.take(random.below(5000));
            line.reconnect();
        }
        EXPECT_TRUE(line.ends_well()) << seed;
    }
}

TEST(SendLog, KeepsALoanThatARepeatStillReads) {
    Line line;
    line.send(10, false);
    line.send(100, true);
    EXPECT_FALSE(line.log.has_loan_through(1));
    line.carry();
    line.reconnect();
    line.carry(2 * sizeof(WireHeader) + 50);
    line.acknowledge();
    EXPECT_TRUE(line.log.has_loan_through(2));
    EXPECT_TRUE(line.ends_well());
    EXPECT_FALSE(line.log.has_loan_through(2));
}

TEST(SendLog, OrdersSequenceNumbersAcrossTheirWrap) {
    Line line;
    const Bytes lent(10);
    for (const uint32_t sequence : {UINT32_MAX, 0U, 1U}) line.log.append(sequence, 0, lent);
    line.log.mark_written(line.log.unwritten());
    line.log.release_through(0);
    EXPECT_EQ(line.log.copied(), sizeof(WireHeader));
}

TEST(FrameReader, OffersALandingOnlyForNewBytesOfTheCurrentFrame) {
    Line line;
    line.recorder.landing_place.resize(1000);
    line.send(100, false);
    line.carry(sizeof(WireHeader) + 30);
    EXPECT_EQ(line.reader.landing().size(), 70U);
    line.reconnect();
    line.carry(sizeof(WireHeader) + 29);
    EXPECT_TRUE(line.reader.landing().empty());
    line.carry(1);
    EXPECT_EQ(line.reader.landing().size(), 70U);
    EXPECT_TRUE(line.ends_well());
    EXPECT_TRUE(line.reader.landing().empty());
}

TEST(FrameReader, MustAcknowledgeWhenAskedOrFullOrReconnected) {
    Line line;
    line.send(1, false);
    line.carry();
    EXPECT_TRUE(line.reader.owes_acknowledgement());
    const auto must_acknowledge_after = [&](auto event) {
        EXPECT_FALSE(line.reader.must_acknowledge());
        event();
        EXPECT_TRUE(line.reader.must_acknowledge());
        line.acknowledge();
    };
    must_acknowledge_after([&] { line.hear({.purpose = Purpose::acknowledgement, .wants_acknowledgement = 1}); });
    must_acknowledge_after([&] { line.reconnect(); });
    must_acknowledge_after([&] {
        for (int half = 0; half < 2; ++half) line.send(net::FrameReader::max_unacknowledged_bytes / 2, true);
        line.carry();
    });
}

TEST(FrameReader, KeepsTheHighestAcknowledgement) {
    Line line;
    for (const uint32_t through : {5, 3}) line.hear({.acknowledged = through, .purpose = Purpose::acknowledgement});
    EXPECT_EQ(line.reader.acknowledged(), 5U);
    // A peer that closes right after its last receive has no other way to confirm it.
    line.hear({.acknowledged = 6, .purpose = Purpose::goodbye});
    EXPECT_TRUE(line.reader.heard_goodbye());
    EXPECT_EQ(line.reader.acknowledged(), 6U);
}

TEST(FrameReader, RejectsHeadersThatMakeNoSense) {
    for (const WireHeader& header :
         {WireHeader{.sequence = 2}, WireHeader{.sequence = 1, .size = net::max_payload + 1},
          WireHeader{.size = 1, .purpose = Purpose::acknowledgement},
          WireHeader{.size = 1, .purpose = Purpose::goodbye}, WireHeader{.purpose = static_cast<Purpose>(200)}}) {
        EXPECT_THROW(Line().hear(header), ProtocolError);
    }
    Line line;
    line.send(100, false);
    line.carry(sizeof(WireHeader) + 50);
    line.reconnect();
    EXPECT_THROW(line.hear({.sequence = 1, .size = 50}), ProtocolError);
}

TEST(FrameReader, DeliversNoGarbage) {
    Random random(1);
    for (int attempt = 0; attempt < 500; ++attempt) {
        Line line;
        EXPECT_THROW(line.reader.consume(random.bytes(200)), ProtocolError);
        EXPECT_TRUE(line.recorder.senders[0].frames.empty());
    }
}

}  // namespace
}  // namespace yuba::test

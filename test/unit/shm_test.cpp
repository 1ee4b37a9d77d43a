#include <deque>

#include "recorder.h"
#include "shm/inbox.h"
#include "shm/writer.h"

namespace yuba::test {
namespace {

// Far more than it takes to earn a lane.
constexpr size_t busy_frames = 64;

class Sender {
public:
    Sender(shm::Layout& layout, uint32_t number)
        : address{.process = number}, writer(layout, address), random_(number) {}

    // Returns false if the ring is full. Of a long payload, only what the writer takes counts as sent.
    bool write(size_t size) {
        Frame frame{sent.size(), random_.bytes(size)};
        link::FrameHeader header = frame.header();
        if (size > writer.whole_limit()) header.kind = link::FrameKind::data;
        const size_t written = writer.write(header, link::Buffer::at(frame.payload.data(), size), link::Hold::copy);
        if (written == link::Outlet::no_room) return false;
        EXPECT_LE(written, size);
        EXPECT_GE(written, std::min(size, writer.whole_limit()));
        frame.payload.resize(written);
        sent.push_back(std::move(frame));
        return true;
    }
    // The longest pieces are those of long messages.
    bool write_any_size() {
        return write(random_.below(random_.one_in(16) ? (random_.one_in(8) ? 16 : 1) * shm::max_piece : 100));
    }

    // The first review only notes how far the lane has come.
    void fall_idle() {
        writer.review_lane();
        writer.review_lane();
    }

    link::Address address;
    shm::Writer writer;
    std::vector<Frame> sent;

private:
    Random random_;
};

class Rings : public testing::Test {
protected:
    Sender& add_sender() { return senders.emplace_back(*layout, senders.size()); }

    void read_all() {
        while (inbox.poll()) {
        }
    }

    void keep_busy(Sender& sender) {
        for (size_t frame = 0; frame < busy_frames; ++frame) ASSERT_TRUE(sender.write(8));
        read_all();
    }

    void expect_all_delivered() {
        read_all();
        for (const Sender& sender : senders) {
            EXPECT_TRUE(recorder.senders[sender.address.process].frames == sender.sent) << sender.address.process;
        }
        EXPECT_EQ(recorder.complaints, std::vector<std::string>());
    }

    std::unique_ptr<shm::Layout> layout = std::make_unique<shm::Layout>();
    Recorder recorder;
    shm::Inbox inbox{*layout, recorder};
    std::deque<Sender> senders;
};

TEST_F(Rings, RefuseWhenFullAndOverwriteNothing) {
    for (const bool lanes_are_free : {true, false}) {
        for (auto& taken : layout->lane_taken) taken = taken || !lanes_are_free;
        Sender& sender = add_sender();
        keep_busy(sender);
        for (const size_t size : {size_t{0}, shm::Slot::inline_size, shm::Slot::inline_size + 1, size_t{1000},
                                  size_t{4000}, size_t{shm::max_piece} - 1, size_t{shm::max_piece}}) {
            size_t frames = 0;
            while (frames <= shm::slot_count && sender.write(size)) ++frames;
            EXPECT_GT(frames, 0U);
            EXPECT_LE(frames, shm::slot_count);
            expect_all_delivered();
        }
    }
}

TEST_F(Rings, OutlastTheLapStamp) {
    Sender& sender = add_sender();
    for (size_t frame = 0; frame < size_t{258} * shm::slot_count; ++frame) {
        ASSERT_EQ(sender.writer.write({.key = frame, .kind = link::FrameKind::message}, {}, link::Hold::copy), 0U);
        ASSERT_TRUE(inbox.poll());
        ASSERT_TRUE(std::exchange(recorder.senders[0].frames, {}) == std::vector<Frame>({{frame, {}}}));
    }
    EXPECT_FALSE(inbox.poll());
}

TEST_F(Rings, OutlastTheirCounts) {
    // Four billion frames would take too long, so this follows the arithmetic alone.
    Random random(1);
    for (const shm::Ring ring : {layout->lane(0), layout->lane(1)}) {
        shm::Position position{UINT32_MAX - 100, UINT32_MAX - ring.capacity + 1};
        for (int frame = 0; frame < 1000; ++frame) {
            const auto size =
                static_cast<uint32_t>(shm::max_piece - random.below(shm::max_piece - shm::Slot::inline_size));
            const shm::Position end = ring.after(position, size);
            const size_t offset = ring.payload_before(end) - ring.bytes;
            ASSERT_LE(offset + size, ring.capacity);
            ASSERT_EQ(offset % cache_line, 0U);
            ASSERT_GE(end.bytes - position.bytes, size);
            ASSERT_EQ(static_cast<uint8_t>(end.lap() - position.lap()), end.slots % shm::slot_count == 0 ? 1 : 0);
            position = end;
        }
    }
}

TEST_F(Rings, KeepOrderWhileMoreSendersThanLanesTakeAndLeaveThem) {
    while (senders.size() < 2 * shm::lane_count) add_sender();
    Random random(1);
    size_t most_rings = 0;
    for (int turn = 0; turn < 1500; ++turn) {
        Sender& sender = senders[random.below(senders.size())];
        for (size_t frames = random.below(30); frames != 0; --frames) sender.write_any_size();
        if (random.one_in(3)) sender.fall_idle();
        recorder.wants_more = !random.one_in(3);
        if (random.one_in(3)) inbox.poll();
        most_rings = std::max(most_rings, inbox.rings_polled());
    }
    EXPECT_EQ(most_rings, 1 + shm::lane_count);
    expect_all_delivered();
}

TEST_F(Rings, CostAnEmptyPollTheSameWithManyIdleSendersAsWithFew) {
    for (const size_t count : {4, 128}) {
        while (senders.size() < count) keep_busy(add_sender());
        EXPECT_EQ(inbox.rings_polled(), 1 + std::min<size_t>(count, shm::lane_count));
        for (Sender& sender : senders) sender.fall_idle();
        expect_all_delivered();
        EXPECT_EQ(inbox.rings_polled(), 1U);
    }
}

TEST_F(Rings, TakeConcurrentWriters) {
    while (senders.size() < shm::lane_count + 2) add_sender();
    std::atomic<size_t> writing = senders.size();
    on_threads(senders.size() + 1, [&](size_t thread) {
        if (thread == senders.size()) return await("the writers", [&] { return inbox.poll(), writing == 0; });
        for (int frame = 1; frame <= 1000; ++frame) {
            await("room", [&] { return senders[thread].write_any_size(); });
            if (frame % 50 == 0) senders[thread].fall_idle();
        }
        --writing;
    });
    expect_all_delivered();
}

TEST_F(Rings, DeliverWhatASenderLeftAndFreeItsLane) {
    Sender& sender = add_sender();
    keep_busy(sender);
    recorder.wants_more = false;
    for (int frame = 0; frame < 10; ++frame) sender.write(100);
    EXPECT_TRUE(inbox.drain(recorder.senders[0]));
    EXPECT_TRUE(recorder.senders[0].frames == sender.sent);
    EXPECT_EQ(inbox.rings_polled(), 1U);
}

TEST_F(Rings, NoticeAFrameThatIsNeverFinished) {
    add_sender().write(1);
    read_all();
    EXPECT_FALSE(inbox.is_still_blocked());
    layout->common_head.reserved = layout->common().after(layout->common_head.reserved, 0);
    EXPECT_FALSE(inbox.drain(recorder.senders[0]));
    EXPECT_FALSE(inbox.is_still_blocked());
    EXPECT_TRUE(inbox.is_still_blocked());
}

TEST_F(Rings, ReportANoticeOfALaneThatDoesNotExist) {
    const link::FrameHeader notice{
        .key = static_cast<uint64_t>(shm::Notice::enter_lane), .data = shm::lane_count, .kind = link::FrameKind::link};
    add_sender().writer.write(notice, {}, link::Hold::copy);
    read_all();
    EXPECT_EQ(recorder.complaints.size(), 1U);
    EXPECT_EQ(inbox.rings_polled(), 1U);
}

}  // namespace
}  // namespace yuba::test

// Sends and receives through the provider.
#include <algorithm>
#include <atomic>
#include <thread>

#include "rig.h"

namespace yuba::test {
namespace {

constexpr uint64_t tag = 0x8000'0001'0000'0007;
constexpr uint64_t data = 0xfedc'ba98;
constexpr size_t large = (3 << 20) + 5;

// Three uneven pieces, of which the middle one is empty.
std::array<iovec, 3> pieces_of(Bytes& bytes, size_t divisor) {
    const size_t first = bytes.size() / divisor;
    return {{{bytes.data(), first}, {nullptr, 0}, {bytes.data() + first, bytes.size() - first}}};
}

ssize_t send_message(fid_ep* from, Bytes& bytes, uint64_t flags, void* context, uint64_t key = tag) {
    const auto pieces = pieces_of(bytes, 3);
    const fi_msg_tagged message{pieces.data(), nullptr, pieces.size(), 1, key, 0, context, data};
    return fi_tsendmsg(from, &message, flags);
}

ssize_t receive_message(fid_ep* at, Bytes& bytes, uint64_t flags, void* context, fi_addr_t source = 0) {
    const auto pieces = pieces_of(bytes, 5);
    const fi_msg_tagged message{pieces.data(), nullptr, pieces.size(), source, tag, 0, context, 0};
    return fi_trecvmsg(at, &message, flags);
}

// One of the calls that go from node 0 to node 1. The buffer is also the context.
struct Call {
    const char* name;
    uint64_t flags;
    ssize_t (*post)(fid_ep*, Bytes&);
};

// clang-format off
constexpr auto sends = std::to_array<Call>({
    {"send", FI_MSG, [](fid_ep* at, Bytes& b) { return fi_send(at, b.data(), b.size(), nullptr, 1, &b); }},
    {"sendv", FI_MSG, [](fid_ep* at, Bytes& b) { return fi_sendv(at, pieces_of(b, 3).data(), nullptr, 3, 1, &b); }},
    {"senddata", FI_MSG | FI_REMOTE_CQ_DATA,
     [](fid_ep* at, Bytes& b) { return fi_senddata(at, b.data(), b.size(), nullptr, data, 1, &b); }},
    {"sendmsg", FI_MSG | FI_REMOTE_CQ_DATA, [](fid_ep* at, Bytes& b) {
        const auto pieces = pieces_of(b, 3);
        const fi_msg message{pieces.data(), nullptr, pieces.size(), 1, &b, data};
        return fi_sendmsg(at, &message, FI_REMOTE_CQ_DATA | FI_TRANSMIT_COMPLETE);
    }},
    {"inject", FI_MSG | FI_INJECT, [](fid_ep* at, Bytes& b) { return fi_inject(at, b.data(), b.size(), 1); }},
    {"injectdata", FI_MSG | FI_INJECT | FI_REMOTE_CQ_DATA,
     [](fid_ep* at, Bytes& b) { return fi_injectdata(at, b.data(), b.size(), data, 1); }},
    {"tsend", FI_TAGGED, [](fid_ep* at, Bytes& b) { return fi_tsend(at, b.data(), b.size(), nullptr, 1, tag, &b); }},
    {"tsendv", FI_TAGGED,
     [](fid_ep* at, Bytes& b) { return fi_tsendv(at, pieces_of(b, 3).data(), nullptr, 3, 1, tag, &b); }},
    {"tsenddata", FI_TAGGED | FI_REMOTE_CQ_DATA,
     [](fid_ep* at, Bytes& b) { return fi_tsenddata(at, b.data(), b.size(), nullptr, data, 1, tag, &b); }},
    {"tsendmsg", FI_TAGGED, [](fid_ep* at, Bytes& b) { return send_message(at, b, FI_DELIVERY_COMPLETE, &b); }},
    {"tinject", FI_TAGGED | FI_INJECT, [](fid_ep* at, Bytes& b) { return fi_tinject(at, b.data(), b.size(), 1, tag); }},
    {"tinjectdata", FI_TAGGED | FI_INJECT | FI_REMOTE_CQ_DATA,
     [](fid_ep* at, Bytes& b) { return fi_tinjectdata(at, b.data(), b.size(), data, 1, tag); }},
});

constexpr auto receives = std::to_array<Call>({
    {"recv", FI_MSG, [](fid_ep* at, Bytes& b) { return fi_recv(at, b.data(), b.size(), nullptr, 0, &b); }},
    {"recvv", FI_MSG, [](fid_ep* at, Bytes& b) { return fi_recvv(at, pieces_of(b, 5).data(), nullptr, 3, 0, &b); }},
    {"recvmsg", FI_MSG, [](fid_ep* at, Bytes& b) {
        const auto pieces = pieces_of(b, 5);
        const fi_msg message{pieces.data(), nullptr, pieces.size(), FI_ADDR_UNSPEC, &b, 0};
        return fi_recvmsg(at, &message, 0);
    }},
    {"trecv", FI_TAGGED, [](fid_ep* at, Bytes& b) { return fi_trecv(at, b.data(), b.size(), nullptr, 0, tag, 0, &b); }},
    {"trecvv", FI_TAGGED,
     [](fid_ep* at, Bytes& b) { return fi_trecvv(at, pieces_of(b, 5).data(), nullptr, 3, 0, tag - 7, 7, &b); }},
    {"trecvmsg", FI_TAGGED, [](fid_ep* at, Bytes& b) { return receive_message(at, b, 0, &b); }},
});
// clang-format on

void transfer(Rig& rig, const Call& send, const Call& receive, size_t size, bool is_expected) {
    SCOPED_TRACE(testing::Message() << send.name << " to " << receive.name << ", " << size << " bytes");
    const bool is_injected = (send.flags & FI_INJECT) != 0;
    const Bytes original = pattern(size);
    Bytes out = original;
    Bytes in(size);
    if (is_expected) must(receive.post(rig[1], in));
    must(send.post(rig[0], out));
    if (is_injected) std::ranges::fill(out, 0);
    rig.progress();
    if (!is_expected) must(receive.post(rig[1], in));

    const Completion received = rig.received(1);
    EXPECT_EQ(std::tuple(received.err, received.op_context, received.len, received.source),
              std::tuple(0, &in, size, 0));
    EXPECT_EQ(received.flags, FI_RECV | (send.flags & ~FI_INJECT));
    EXPECT_EQ(received.tag, (send.flags & FI_TAGGED) != 0 ? tag : 0);
    EXPECT_EQ(received.data, (send.flags & FI_REMOTE_CQ_DATA) != 0 ? data : 0);
    EXPECT_TRUE(in == original);
    if (is_injected) return;
    const Completion sent = rig.sent(0);
    EXPECT_EQ(std::tuple(sent.err, sent.op_context, sent.flags), std::tuple(0, &out, FI_SEND | receive.flags));
}

TEST(Messages, PassBetweenEveryPairOfCalls) {
    Rig rig;
    const size_t inject_size = rig.info->tx_attr->inject_size;
    for (const Call& send : sends) {
        for (const Call& receive : receives) {
            if ((send.flags & receive.flags) == 0) continue;
            for (const size_t size : {size_t{0}, size_t{1}, size_t{100}, inject_size, size_t{600'001}}) {
                if ((send.flags & FI_INJECT) != 0 && size > inject_size) continue;
                for (const bool is_expected : {true, false}) transfer(rig, send, receive, size, is_expected);
            }
        }
    }
    EXPECT_TRUE(rig.stays_empty(rig.nodes[0].sent));
}

TEST(Messages, RefuseBadArguments) {
    Rig rig;
    Bytes bytes(rig.info->tx_attr->inject_size + 1);
    const std::vector<iovec> pieces(rig.info->tx_attr->iov_limit + 1);
    EXPECT_EQ(fi_inject(rig[0], bytes.data(), bytes.size(), 1), -FI_EMSGSIZE);
    EXPECT_EQ(fi_send(rig[0], bytes.data(), rig.info->ep_attr->max_msg_size + 1, nullptr, 1, nullptr), -FI_EMSGSIZE);
    EXPECT_EQ(fi_inject(rig[0], "", 0, 99), -FI_EINVAL);
    EXPECT_EQ(fi_recv(rig[0], nullptr, 0, nullptr, 99, nullptr), -FI_EINVAL);
    EXPECT_EQ(fi_sendv(rig[0], pieces.data(), nullptr, pieces.size(), 1, nullptr), -FI_EINVAL);
    EXPECT_EQ(fi_recvv(rig[0], pieces.data(), nullptr, pieces.size(), 1, nullptr), -FI_EINVAL);
    EXPECT_EQ(send_message(rig[0], bytes, FI_TRIGGER, nullptr), -FI_EBADFLAGS);
    EXPECT_EQ(receive_message(rig[0], bytes, FI_MULTI_RECV, nullptr), -FI_EBADFLAGS);
    EXPECT_EQ(receive_message(rig[0], bytes, FI_DISCARD, nullptr), -FI_EBADFLAGS);
    EXPECT_EQ(receive_message(rig[0], bytes, FI_CLAIM, &bytes), -FI_EINVAL);
}

ssize_t receive_many(fid_ep* at, Bytes& bytes, size_t least_room) {
    must(fi_setopt(&at->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least_room, sizeof least_room));
    const iovec piece{bytes.data(), bytes.size()};
    const fi_msg message{&piece, nullptr, 1, FI_ADDR_UNSPEC, &bytes, 0};
    return fi_recvmsg(at, &message, FI_MULTI_RECV);
}

TEST(MultiReceive, FillsBuffersInTurnAndReleasesEachWithItsLastCompletion) {
    for (const bool messages_come_first : {false, true}) {
        Rig rig({.caps = FI_MSG | FI_MULTI_RECV});
        // The large one finishes after the one that fills its buffer.
        const std::vector<Bytes> messages = {pattern(3), pattern(large), pattern(8, 1), pattern(5, 2), pattern(90)};
        std::array<Bytes, 2> buffers{Bytes(large + 20), Bytes(100)};
        const auto send_all = [&] {
            for (const Bytes& bytes : messages) must(fi_send(rig[0], bytes.data(), bytes.size(), nullptr, 1, nullptr));
        };
        if (messages_come_first) send_all();
        EXPECT_TRUE(rig.stays_empty(rig.nodes[1].received));
        for (Bytes& buffer : buffers) must(receive_many(rig[1], buffer, 10));
        if (!messages_come_first) send_all();

        const std::array<const void*, 5> places{buffers[0].data(), &buffers[0][3], &buffers[0][3 + large],
                                                buffers[1].data(), &buffers[1][5]};
        std::array<int, 2> unfinished{3, 2};
        for (size_t count = 0; count < messages.size(); ++count) {
            const Completion completion = rig.received(1);
            const size_t index = std::ranges::find(places, completion.buf) - places.begin();
            const Bytes& expected = messages.at(index);
            ASSERT_EQ(completion.len, expected.size());
            EXPECT_TRUE(std::equal(expected.begin(), expected.end(), static_cast<unsigned char*>(completion.buf)));
            EXPECT_EQ(completion.op_context, &buffers[index / 3]);
            EXPECT_EQ(completion.flags, FI_MSG | FI_RECV | (--unfinished[index / 3] == 0 ? FI_MULTI_RECV : 0));
        }
    }
}

TEST(MultiReceive, EndsWithTruncationOrCancellation) {
    Rig rig({.caps = FI_MSG | FI_MULTI_RECV});
    Bytes buffer(10);
    for (const int error : {int{FI_ETRUNC}, FI_ECANCELED}) {
        must(receive_many(rig[1], buffer, 1));
        must(fi_inject(rig[0], "abcdef", 6, 1));
        EXPECT_EQ(rig.received(1).flags, FI_MSG | FI_RECV);
        must(error == FI_ETRUNC ? fi_inject(rig[0], "ghijkl", 6, 1) : fi_cancel(&rig[1]->fid, &buffer));
        const Completion last = rig.received(1);
        EXPECT_EQ(last.err, error);
        EXPECT_EQ(last.flags, FI_MSG | FI_RECV | FI_MULTI_RECV);
        EXPECT_EQ(std::string(buffer.begin(), buffer.end()), "abcdefghij");
    }
}

TEST(Matching, KeepsTaggedAndUntaggedApart) {
    Rig rig;
    must(fi_trecv(rig[1], nullptr, 0, nullptr, FI_ADDR_UNSPEC, 0, ~uint64_t{0}, nullptr));
    must(fi_inject(rig[0], "", 0, 1));
    EXPECT_TRUE(rig.stays_empty(rig.nodes[1].received));
    must(fi_recv(rig[1], nullptr, 0, nullptr, FI_ADDR_UNSPEC, nullptr));
    EXPECT_EQ(rig.received(1).flags, FI_RECV | FI_MSG);
}

TEST(Matching, HeedsTheSourceOnlyIfDirectedReceivesWereAskedFor) {
    Rig directed;
    must(fi_recv(directed[1], nullptr, 0, nullptr, 2, nullptr));
    must(fi_inject(directed[0], "", 0, 1));
    EXPECT_TRUE(directed.stays_empty(directed.nodes[1].received));
    must(fi_inject(directed[2], "", 0, 1));
    EXPECT_EQ(directed.received(1).source, 2U);

    Rig plain({.caps = FI_MSG});
    must(fi_recv(plain[1], nullptr, 0, nullptr, 2, nullptr));
    must(fi_inject(plain[0], "", 0, 1));
    EXPECT_EQ(plain.received(1).source, FI_ADDR_NOTAVAIL);
}

TEST(Matching, FindsAMessageThatCameBeforeItsSenderWasInserted) {
    Rig rig;
    const Node& stranger = rig.nodes.emplace_back(rig.make_node());
    for (const uint64_t key : {1, 2}) must(fi_tinject(rig[3], "", 0, 0, key));
    must(fi_trecv(rig[0], nullptr, 0, nullptr, FI_ADDR_UNSPEC, 2, 0, nullptr));
    EXPECT_EQ(rig.received(0).source, FI_ADDR_NOTAVAIL);
    const fi_addr_t index = rig.insert(stranger.name);
    must(fi_trecv(rig[0], nullptr, 0, nullptr, index, 1, 0, nullptr));
    EXPECT_EQ(rig.received(0).source, index);
}

TEST(Matching, KeepsOrderFarBeyondTheSizeOfTheQueues) {
    Rig rig;
    std::vector<uint32_t> out(5000);
    std::vector<uint32_t> in(out.size());
    for (uint32_t i = 0; i < out.size(); ++i) {
        out[i] = i;
        must(fi_send(rig[0], &out[i], sizeof i, nullptr, 0, nullptr));
    }
    for (uint32_t& number : in) must(fi_recv(rig[0], &number, sizeof number, nullptr, 0, nullptr));
    for (size_t i = 0; i < out.size(); ++i) ASSERT_EQ(rig.received(0).err + rig.sent(0).err, 0);
    EXPECT_EQ(in, out);
}

// The same for a message that comes with its data and for one that is only announced.
class OfSize : public testing::TestWithParam<size_t> {
protected:
    void SetUp() override {
        must(fi_tsenddata(rig[0], out.data(), out.size(), nullptr, data, 1, tag, nullptr));
        rig.await([&] { return peek(0).err == 0; });
    }
    void TearDown() override { EXPECT_EQ(rig.sent(0).err, 0); }

    Completion peek(uint64_t flags) {
        must(receive_message(rig[1], nothing, FI_PEEK | flags, &context));
        return rig.received(1);
    }

    void expect_message(const Completion& completion) const {
        EXPECT_EQ(std::tuple(completion.err, completion.op_context, completion.len, completion.tag, completion.data),
                  std::tuple(0, &context, out.size(), tag, data));
    }

    fi_context context{};
    Bytes nothing;
    Bytes out = pattern(GetParam());
    Bytes in = Bytes(GetParam());
    Rig rig;
};
INSTANTIATE_TEST_SUITE_P(Message, OfSize, testing::Values(100, large));

TEST_P(OfSize, StaysAfterAPeek) {
    expect_message(peek(0));
    must(receive_message(rig[1], in, 0, &context));
    expect_message(rig.received(1));
    EXPECT_TRUE(in == out);
    const Completion miss = peek(0);
    EXPECT_EQ(std::tuple(miss.err, miss.op_context, miss.err_data), std::tuple(FI_ENOMSG, &context, nullptr));
}

TEST_P(OfSize, GoesOnlyToItsClaimant) {
    expect_message(peek(FI_CLAIM));
    EXPECT_EQ(receive_message(rig[1], nothing, FI_PEEK | FI_CLAIM, &context), -FI_EINVAL);
    EXPECT_EQ(peek(0).err, FI_ENOMSG);
    must(receive_message(rig[1], nothing, 0, nullptr));
    must(receive_message(rig[1], in, FI_CLAIM, &context, 99));
    expect_message(rig.received(1));
    EXPECT_TRUE(in == out);
}

TEST_P(OfSize, IsDiscardedByAPeek) {
    expect_message(peek(FI_DISCARD));
    EXPECT_EQ(peek(0).err, FI_ENOMSG);
}

TEST_P(OfSize, IsDiscardedAfterAClaim) {
    expect_message(peek(FI_CLAIM));
    must(receive_message(rig[1], in, FI_CLAIM | FI_DISCARD, &context));
    expect_message(rig.received(1));
    EXPECT_TRUE(in == Bytes(in.size()));
}

TEST_P(OfSize, IsTruncatedToItsBuffer) {
    const size_t room = out.size() / 3;
    must(fi_trecv(rig[1], in.data(), room, nullptr, 0, tag, 0, &context));
    const Completion cut = rig.received(1);
    EXPECT_EQ(std::tuple(cut.err, cut.op_context, cut.len, cut.olen, cut.tag, cut.data),
              std::tuple(FI_ETRUNC, &context, room, out.size() - room, tag, data));
    Bytes expected = pattern(room);
    expected.resize(in.size());
    EXPECT_TRUE(in == expected);
}

TEST(Cancel, EndsOnlyTheReceiveOfThatContext) {
    Rig rig;
    std::array<char, 3> letters{};
    for (char& letter : letters) must(fi_trecv(rig[1], &letter, 1, nullptr, 0, tag, 0, &letter));
    EXPECT_EQ(fi_cancel(&rig[1]->fid, &rig), -FI_ENOENT);
    EXPECT_EQ(fi_cancel(&rig[1]->fid, &letters[1]), 0);
    const Completion cancelled = rig.received(1);
    EXPECT_EQ(std::tuple(cancelled.err, cancelled.op_context), std::tuple(FI_ECANCELED, &letters[1]));
    for (const char* letter : {"a", "b"}) {
        must(fi_tinject(rig[0], letter, 1, 1, tag));
        EXPECT_EQ(rig.received(1).err, 0);
    }
    EXPECT_EQ(letters, (std::array{'a', '\0', 'b'}));
}

TEST(Completion, IsSelective) {
    Rig rig({.bind_flags = FI_SELECTIVE_COMPLETION});
    Bytes out = pattern(10);
    Bytes unreported(10);
    Bytes reported(10);
    must(receive_message(rig[1], unreported, 0, &unreported));
    must(receive_message(rig[1], reported, FI_COMPLETION, &reported));
    must(fi_tsend(rig[0], out.data(), out.size(), nullptr, 1, tag, &unreported));
    must(send_message(rig[0], out, FI_COMPLETION, &reported));
    EXPECT_EQ(rig.sent(0).op_context, &reported);
    EXPECT_EQ(rig.received(1).op_context, &reported);
    EXPECT_EQ(unreported, out);

    must(fi_trecv(rig[1], nullptr, 0, nullptr, 0, tag, 0, &unreported));
    must(fi_tinject(rig[0], "x", 1, 1, tag));
    EXPECT_EQ(rig.received(1).err, FI_ETRUNC) << "a failure is always reported";
}

TEST(Completion, FollowsTheDefaultFlagsOnlyInCallsThatTakeNone) {
    Rig rig({.bind_flags = FI_SELECTIVE_COMPLETION, .op_flags = FI_COMPLETION});
    const fi_msg_tagged acknowledgement{nullptr, nullptr, 0, 1, tag, 0, nullptr, 0};
    must(fi_tsendmsg(rig[0], &acknowledgement, 0));
    must(fi_trecv(rig[1], nullptr, 0, nullptr, 0, tag, 0, &rig));
    EXPECT_EQ(rig.received(1).op_context, &rig);
    EXPECT_TRUE(rig.stays_empty(rig.nodes[0].sent));
}

TEST(Completion, CanWaitForTheMatch) {
    Rig rig;
    Bytes out = pattern(8);
    Bytes in(8);
    must(send_message(rig[0], out, FI_MATCH_COMPLETE | FI_INJECT, &out));
    std::ranges::fill(out, 0);
    EXPECT_TRUE(rig.stays_empty(rig.nodes[0].sent));
    must(receive_message(rig[1], in, 0, nullptr));
    EXPECT_EQ(rig.sent(0).op_context, &out);
    EXPECT_EQ(rig.received(1).err, 0);
    EXPECT_EQ(in, pattern(8));
}

TEST(Completion, TellsOfAPeerThatIsGone) {
    Rig rig;
    must(fi_inject(rig[0], "", 0, 1));
    must(fi_recv(rig[1], nullptr, 0, nullptr, 0, nullptr));
    EXPECT_EQ(rig.received(1).err, 0);
    rig.progress();
    rig.nodes[1].endpoint.reset();
    Bytes out(large);
    must(send_message(rig[0], out, 0, &out));
    const Completion failure = rig.sent(0);
    EXPECT_EQ(std::tuple(failure.err, failure.op_context), std::tuple(FI_EHOSTUNREACH, &out));
}

class Flood : public testing::Test {
protected:
    // Injects numbered kibibytes from node 0 to node 1 until the sender stays held back.
    void SetUp() override {
        for (int refusals = 0; refusals < 1000; rig.progress()) {
            ASSERT_LT(count, 20'000U) << "the sender is never held back";
            const Bytes out = pattern(1024, count);
            const ssize_t result = fi_tinject(rig[0], out.data(), out.size(), 1, tag);
            ASSERT_TRUE(result == 0 || result == -FI_EAGAIN);
            refusals = result == 0 ? 0 : refusals + 1;
            if (result == 0) ++count;
        }
    }

    void TearDown() override {
        Bytes in(1024);
        for (unsigned i = 0; i < count; ++i) {
            must(receive_message(rig[1], in, FI_COMPLETION, nullptr));
            ASSERT_EQ(rig.received(1).err, 0);
            ASSERT_TRUE(in == pattern(1024, i)) << i;
        }
        rig.await([&] { return fi_tinject(rig[0], "", 0, 1, tag) == 0; });
        rig.progress();
    }

    void expect_arrival(size_t node, uint64_t key) {
        must(fi_trecv(rig[node], nullptr, 0, nullptr, 0, key, 0, nullptr));
        EXPECT_EQ(rig.received(node).tag, key);
    }

    Rig rig{{.bind_flags = FI_SELECTIVE_COMPLETION, .op_flags = FI_COMPLETION}};
    unsigned count = 0;
};

TEST_F(Flood, LetsWantedMessagesPastEvenWhenTheReserveIsSpent) {
    constexpr uint64_t wanted = 1000;
    for (uint64_t key = 1; key <= wanted; ++key) rig.await([&] { return fi_tinject(rig[0], "", 0, 1, key) == 0; });
    for (uint64_t key = wanted; key > 0; --key) expect_arrival(1, key);
}

TEST_F(Flood, NeverRefusesAnAcknowledgementOrAnotherPeersMessage) {
    const fi_msg_tagged acknowledgement{nullptr, nullptr, 0, 1, 1, 0, nullptr, 0};
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(fi_tsendmsg(rig[0], &acknowledgement, 0), 0);
    for (int i = 0; i < 1000; ++i) expect_arrival(1, 1);
    ASSERT_EQ(fi_tinject(rig[0], "", 0, 2, tag), 0);
    expect_arrival(2, tag);
}

TEST(Threads, ShareEndpointsAndQueues) {
    Rig rig({.threading = FI_THREAD_SAFE});
    constexpr uint64_t rounds = 500;
    const auto converse = [&](uint64_t key) {
        for (uint64_t round = 0; round < rounds; ++round) {
            uint64_t in = rounds;
            std::atomic<bool> is_done = false;
            must(fi_trecv(rig[1], &in, sizeof in, nullptr, 0, key, 0, &is_done));
            rig.await([&] { return fi_tinject(rig[0], &round, sizeof round, 1, key) == 0; });
            rig.await([&] {
                fi_cq_tagged_entry entry{};
                if (fi_cq_read(rig.nodes[1].received.get(), &entry, 1) == 1) {
                    *static_cast<std::atomic<bool>*>(entry.op_context) = true;
                }
                return is_done.load();
            });
            ASSERT_EQ(in, round);
        }
    };
    std::vector<std::jthread> threads;
    for (const uint64_t key : {1, 2, 3, 4}) threads.emplace_back(converse, key);
}

}  // namespace
}  // namespace yuba::test

#include "endpoint/matcher.h"

#include <deque>
#include <list>

#include "endpoint/peer.h"
#include "transfers.h"

namespace yuba::test {
namespace {

using endpoint::Arrival;
using endpoint::Message;

bool accepts(const endpoint::Pattern& pattern, const Arrival& arrival) {
    return (pattern.source == nullptr || pattern.source == arrival.source) &&
           ((pattern.key ^ arrival.envelope.key) | pattern.ignore) == pattern.ignore;
}

// Does everything to a matcher and to two plain lists, and throws where they disagree.
class CheckedMatcher {
public:
    void arrive(const Arrival& arrival) {
        const auto taker =
            std::ranges::find_if(posted_, [&](const Incoming& receive) { return accepts(receive.pattern, arrival); });
        agree(matcher_.take_receive(arrival) == (taker == posted_.end() ? nullptr : &*taker), "a receive");
        if (taker == posted_.end()) return matcher_.add(waiting_.emplace_back(arrival, false, 0));
        posted_.erase(taker);
    }

    std::list<Message>::iterator probe(const endpoint::Pattern& pattern) {
        const auto found =
            std::ranges::find_if(waiting_, [&](const Message& message) { return accepts(pattern, message.arrival); });
        agree(matcher_.find_message(pattern) == (found == waiting_.end() ? nullptr : &*found), "a message");
        return found;
    }

    bool claim(const endpoint::Pattern& pattern) {
        const auto found = probe(pattern);
        if (found == waiting_.end()) return false;
        matcher_.remove(*found);
        waiting_.erase(found);
        return true;
    }

    void receive(const endpoint::Pattern& pattern) {
        if (claim(pattern)) return;
        posted_.emplace_back().pattern = pattern;
        matcher_.post(posted_.back());
    }

    void cancel_any(Random& random) {
        if (posted_.empty()) return;
        const auto victim = std::next(posted_.begin(), static_cast<long>(random.below(posted_.size())));
        matcher_.withdraw(*victim);
        posted_.erase(victim);
    }

    void compare_queues() {
        const auto is_at = [](const auto* listed, const auto& modelled) { return listed == &modelled; };
        agree(std::ranges::equal(matcher_.receives(), posted_, is_at), "the posted receives");
        agree(std::ranges::equal(matcher_.messages(), waiting_, is_at), "the waiting messages");
        agree(matcher_.receive_count() == posted_.size(), "how many receives wait");
    }

private:
    static void agree(bool same, const char* what) {
        if (!same) throw Error("the matcher and its model differ on {}", what);
    }

    std::list<Incoming> posted_;
    std::list<Message> waiting_;
    endpoint::Matcher matcher_;
};

void exercise(uint64_t seed, size_t mask_count) {
    Random random(seed);
    std::array<endpoint::Peer, 3> peers;
    // Few bits, so that keys meet, at both ends of the word.
    const uint64_t used_bits = seed % 2 == 0 ? 0x8000000000000003 : 0xc0000001000000f1;
    std::vector<uint64_t> masks = {0, UINT64_MAX};
    while (masks.size() < mask_count) masks.push_back(random.bits() & random.bits());

    CheckedMatcher matcher;
    for (size_t step = 0; step < 3000; ++step) {
        endpoint::Peer* source = &peers[random.below(peers.size())];
        const uint64_t key = random.bits() & used_bits;
        const endpoint::Pattern pattern{random.one_in(3) ? nullptr : source, key, masks[random.below(masks.size())]};
        // Tides, so that each queue in turn grows and drains.
        if (random.below(10) < (step / 500 % 2 == 0 ? 8U : 2U)) {
            matcher.arrive({source, {.key = key}});
            continue;
        }
        switch (random.below(8)) {
            case 0: matcher.probe(pattern); break;
            case 1: matcher.claim(pattern); break;
            case 2: matcher.cancel_any(random); break;
            default: matcher.receive(pattern);
        }
        if (step % 64 == 0) matcher.compare_queues();
    }
}

TEST(Matcher, AgreesWithPlainLists) {
    for (const size_t masks : {2, 5, 40}) {
        for (uint64_t seed = 0; seed < 8; ++seed) EXPECT_EQ(error_of([&] { exercise(seed, masks); }), "") << seed;
    }
}

// Taken from the far end, which would cost a list over a billion steps.
constexpr size_t depth = 50'000;

TEST(Matcher, FindsReceivesInADeepQueue) {
    endpoint::Peer peer;
    endpoint::Matcher matcher;
    std::deque<Incoming> receives(2 * depth);
    for (size_t index = 0; index < receives.size(); ++index) {
        receives[index].pattern = {.source = index % 3 == 0 ? nullptr : &peer, .key = index / 2};
        matcher.post(receives[index]);
    }
    for (size_t key = depth; key-- > 0;) {
        for (const size_t twin : {0, 1})
            ASSERT_EQ(matcher.take_receive({&peer, {.key = key}}), &receives[2 * key + twin]);
    }
    EXPECT_EQ(matcher.receive_count(), 0U);
}

TEST(Matcher, FindsMessagesInADeepQueue) {
    endpoint::Peer peer;
    std::deque<Message> messages;
    endpoint::Matcher matcher;
    for (size_t key = 0; key < depth; ++key) matcher.add(messages.emplace_back(Arrival{&peer, {.key = key}}, false, 0));
    for (size_t key = depth; key-- > 0;) {
        ASSERT_EQ(matcher.find_message({.source = key % 2 == 0 ? nullptr : &peer, .key = key}), &messages[key]);
        matcher.remove(messages[key]);
    }
    EXPECT_EQ(matcher.find_message({.ignore = UINT64_MAX}), nullptr);
}

}  // namespace
}  // namespace yuba::test

#include "base/copy.h"

#include "base/outbound_copier.h"
#include "support.h"

namespace yuba::test {
namespace {

TEST(Copy, MovesExactlyTheBytesAtEveryDistanceIntoThePage) {
    constexpr size_t half = 4 * 4096;
    const Bytes original = Random(1).bytes(2 * half);
    for (size_t ahead = 0; ahead < 40; ++ahead) {
        for (const size_t size : {0, 1, 3, 7, 31, 33, 2048, 2049, 4096, 4159, 9000}) {
            Bytes memory = original;
            Bytes expected = original;
            copy_bytes(&memory[half + ahead], memory.data(), size);
            std::copy_n(original.begin(), size, &expected[half + ahead]);
            ASSERT_EQ(memory, expected) << size << " bytes, " << ahead << " ahead";
        }
    }
}

TEST(OutboundCopier, MovesExactlyTheBytesWithEitherKindOfStore) {
    const Bytes original = Random(1).bytes(20000);
    for (const bool plain_is_dear : {false, true}) {
        for (size_t ahead = 0; ahead < 70; ++ahead) {
            OutboundCopier copier;
            for (int copy = 0; copy < 2; ++copy) copier.learn(OutboundCopier::plain, plain_is_dear ? 1000 : 1);
            copier.learn(OutboundCopier::bypassing, 10);
            ASSERT_EQ(copier.preference(), plain_is_dear ? OutboundCopier::bypassing : OutboundCopier::plain);
            Bytes memory = original;
            Bytes expected = original;
            const size_t size = 4096 + 3 * ahead;
            copier.copy(&memory[10000 + ahead], &memory[1], size);
            std::copy_n(&original[1], size, &expected[10000 + ahead]);
            ASSERT_EQ(memory, expected) << ahead << " ahead";
        }
    }
}

TEST(OutboundCopier, FollowsTheCoresAsTheyMoveAndIgnoresInterruptions) {
    OutboundCopier copier;
    for (const bool is_far : {true, false, true}) {
        int wrong_choices = 0;
        for (int copy = 1; copy <= 2000; ++copy) {
            const OutboundCopier::Stores stores = copier.choose();
            const uint32_t cost = stores == OutboundCopier::bypassing ? 75 : is_far ? 370 : 130;
            copier.learn(stores, copy % 100 == 0 ? 50 * cost : cost);
            wrong_choices += (stores == OutboundCopier::bypassing) != is_far;
        }
        EXPECT_LT(wrong_choices, 300);
    }
}

}  // namespace
}  // namespace yuba::test

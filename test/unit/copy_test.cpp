#include "base/copy.h"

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

}  // namespace
}  // namespace yuba::test

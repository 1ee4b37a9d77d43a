#include "base/strided_blocks.h"

#include <algorithm>
#include <type_traits>

#include "base/copy.h"

namespace yuba {
namespace {

// Packed bytes that are const are the source. A `fixed_size` other than 0 lets the compiler use single moves.
template <size_t fixed_size, typename Byte>
void move_blocks(Byte* packed, intptr_t address, size_t count, size_t block_size, ptrdiff_t stride) {
    const size_t size = fixed_size != 0 ? fixed_size : block_size;
    for (; count != 0; --count, packed += size, address += stride) {
        auto* block = reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
        if constexpr (std::is_const_v<Byte>) {
            copy_bytes(block, packed, size);
        } else {
            copy_bytes(packed, block, size);
        }
    }
}

}  // namespace

template <typename Byte>
void StridedBlocks::walk(std::span<Byte> piece) {
    const size_t size = shape_.block_size;
    while (!piece.empty()) {
        const size_t whole = offset_ == 0 ? std::min(piece.size() / size, shape_.blocks_per_row - block_) : 0;
        const size_t length = whole != 0 ? size : std::min(piece.size(), size - offset_);
        const size_t count = std::max<size_t>(whole, 1);
        switch (length) {
            case 4: move_blocks<4>(piece.data(), address(), count, length, shape_.block_stride); break;
            case 8: move_blocks<8>(piece.data(), address(), count, length, shape_.block_stride); break;
            case 16: move_blocks<16>(piece.data(), address(), count, length, shape_.block_stride); break;
            default: move_blocks<0>(piece.data(), address(), count, length, shape_.block_stride);
        }
        piece = piece.subspan(count * length);
        pass(count, length);
    }
}

[[gnu::flatten]] void StridedBlocks::pack(std::span<std::byte> piece) { walk(piece); }

[[gnu::flatten]] void StridedBlocks::unpack(std::span<const std::byte> piece) { walk(piece); }

}  // namespace yuba

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace yuba {

// Walks through rows of equal blocks at even distances, as in a matrix's column or a grid's face.
class StridedBlocks {
public:
    struct Shape {
        size_t block_size;
        size_t blocks_per_row;
        ptrdiff_t block_stride;
        ptrdiff_t row_stride;
    };

    StridedBlocks(intptr_t first_block, const Shape& shape) : shape_(shape), row_(first_block) {}

    // Each goes on where the last call stopped, which may be inside a block.
    void pack(std::span<std::byte> piece);
    void unpack(std::span<const std::byte> piece);

    // For going through the blocks in place: the rest of the current one, and a step within that.
    [[nodiscard]] std::span<std::byte> ahead() const {
        auto* first = reinterpret_cast<std::byte*>(address());  // NOLINT(performance-no-int-to-ptr)
        return {first, shape_.block_size - offset_};
    }
    void advance(size_t size) { pass(1, size); }

private:
    [[nodiscard]] intptr_t address() const {
        return row_ + static_cast<ptrdiff_t>(block_) * shape_.block_stride + static_cast<ptrdiff_t>(offset_);
    }
    // Several blocks only if `length` is all of each.
    void pass(size_t blocks, size_t length) {
        if ((offset_ += length) < shape_.block_size) return;
        offset_ = 0;
        if ((block_ += blocks) < shape_.blocks_per_row) return;
        block_ = 0;
        row_ += shape_.row_stride;
    }
    template <typename Byte>
    void walk(std::span<Byte> piece);

    Shape shape_;
    intptr_t row_;
    size_t block_ = 0;
    size_t offset_ = 0;
};

}  // namespace yuba

#pragma once

#include <cstdint>
#include <span>

namespace yuba::mca {

// Walks through rows of equal blocks at even distances, as in a matrix's column or a grid's face. Open MPI's convertor
// calls memcpy for each block, which is several times slower where blocks are single numbers.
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

private:
    template <typename Byte>
    void walk(std::span<Byte> piece);

    Shape shape_;
    intptr_t row_;
    size_t block_ = 0;
    size_t offset_ = 0;
};

}  // namespace yuba::mca

#pragma once

#include <optional>

#include "calls.h"
#include "element.h"

namespace yuba::test {

// How a rank describes a block of items to MPI. All have the same type signature.
enum class Shape {
    plain,
    spaced,   // resized to twice its extent
    shifted,  // with a lower bound of -64
    // These are one element for the whole block. A list of counts, which has one type, makes them `spaced`.
    lump,       // contiguous
    strided,    // a vector with a stride of 2
    backwards,  // a vector with a stride of -1
    column,     // of a matrix whose columns are the blocks, resized to one item
    absolute,   // at addresses from MPI_BOTTOM
    hollow,     // if the buffer is empty, five of an empty type; otherwise plain
};
inline constexpr int shape_count = static_cast<int>(Shape::hollow) + 1;

// One buffer of a call, with an image of what it should hold. It ends where an inaccessible page begins, and an empty
// one is a null pointer. Where the items lie is worked out here, without MPI's help.
class Buffer {
public:
    // With `jumbled`, listed blocks lie last to first with gaps, on both sides of the buffer's address.
    Buffer(const Element& element, Shape shape, std::span<const int> items, Listing listing, bool jumbled);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    [[nodiscard]] Side side() const;
    void free_types();
    void set_writable(bool writable);

    // Fills the memory and the image with the same noise.
    void reset(uint64_t seed);
    void put(int block, const Bytes& items);
    void expect(int block, const Bytes& items);
    // Lets the items hold whatever they do now.
    void forgive();
    // The first offset from the buffer's address at which the memory differs from the image.
    [[nodiscard]] std::optional<ptrdiff_t> find_difference() const;

private:
    struct Block {
        Shape shape;
        int items;
        ptrdiff_t start = 0;  // of the first item, from the buffer's address
        ptrdiff_t step = 0;
    };

    void lay_out(bool jumbled);
    void allocate();
    void describe(const Block& block);
    void scatter(uint8_t* memory, const Block& block, const Bytes& items) const;

    const Element& element_;
    Listing listing_;
    std::vector<Block> blocks_;
    bool is_empty_ = true;
    bool is_absolute_ = false;

    std::vector<int> counts_;
    std::vector<int> displacements_;
    std::vector<MPI_Datatype> types_;
    std::vector<MPI_Datatype> derived_;

    std::span<uint8_t> mapping_;  // without the inaccessible page
    std::span<uint8_t> memory_;   // its end, which holds the items and a margin before them
    ptrdiff_t origin_ = 0;        // the buffer's address, from the start of `memory_`
    Bytes image_;
};

}  // namespace yuba::test

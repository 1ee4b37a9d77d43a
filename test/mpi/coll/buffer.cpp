#include "buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace yuba::test {
namespace {

constexpr MPI_Aint lower_bound_of_shifted = -64;
constexpr ptrdiff_t margin = 128;

size_t page_size() { return static_cast<size_t>(getpagesize()); }

bool covers_block(Shape shape) { return shape >= Shape::lump && shape <= Shape::column; }

// The nearest shape that the listing can express.
Shape fit(Shape shape, Listing listing, size_t block, bool is_empty) {
    if (shape == Shape::hollow && !is_empty && listing != Listing::by_types) return Shape::plain;
    if (listing == Listing::by_counts && covers_block(shape)) return Shape::spaced;
    if (listing != Listing::by_types || shape == Shape::plain || shape >= Shape::absolute) return shape;
    return static_cast<Shape>((static_cast<size_t>(shape) + block) % static_cast<size_t>(Shape::column));
}

}  // namespace

Buffer::Buffer(const Element& element, Shape shape, std::span<const int> items, Listing listing, bool jumbled)
    : element_(element),
      listing_(listing),
      is_empty_(std::reduce(items.begin(), items.end()) == 0),
      is_absolute_(shape == Shape::absolute) {
    for (const int count : items) {
        Block& block = blocks_.emplace_back(Block{fit(shape, listing, blocks_.size(), is_empty_), count});
        // Open MPI's datatypes take a stride of -1 byte to mean the default.
        if (block.shape == Shape::backwards && element.extent == 1) block.shape = Shape::strided;
        // Its collectives lose step over empty types.
        if (block.shape == Shape::hollow && route() == Route::stock) block.shape = Shape::plain;
    }
    lay_out(jumbled && listing != Listing::regular);
    allocate();
    for (const Block& block : blocks_) describe(block);
}

Buffer::~Buffer() {
    free_types();
    munmap(mapping_.data(), mapping_.size() + page_size());
}

void Buffer::lay_out(bool jumbled) {
    const auto extent = static_cast<ptrdiff_t>(element_.extent);
    ptrdiff_t next = jumbled ? -4 * extent : 0;
    displacements_.resize(blocks_.size());
    for (size_t turn = 0; turn < blocks_.size(); ++turn) {
        const size_t index = jumbled ? blocks_.size() - 1 - turn : turn;
        Block& block = blocks_[index];
        const ptrdiff_t pitch = block.shape == Shape::spaced || block.shape == Shape::strided ? 2 * extent : extent;
        block.start = next;
        block.step = pitch;
        if (block.shape == Shape::shifted) block.start += lower_bound_of_shifted;
        if (block.shape == Shape::backwards) block.step = -extent;
        if (block.shape == Shape::column) block.step = std::ssize(blocks_) * extent;
        if (listing_ == Listing::by_types) {
            // Each block begins at `next`, whichever way its type reaches.
            block.start = next + (block.step < 0 ? (block.items - 1) * extent : 0);
            displacements_[index] =
                static_cast<int>(block.start - (block.shape == Shape::shifted ? lower_bound_of_shifted : 0));
        } else {
            displacements_[index] = static_cast<int>(next / pitch);
        }
        next += block.shape == Shape::column ? extent : (block.items + (jumbled ? 1 : 0)) * pitch;
    }
}

void Buffer::allocate() {
    ptrdiff_t low = 0;
    ptrdiff_t high = PTRDIFF_MIN;
    for (const Block& block : blocks_) {
        if (block.items == 0) continue;
        const ptrdiff_t last = block.start + (block.items - 1) * block.step;
        low = std::min({low, block.start, last});
        high = std::max({high, block.start, last});
    }
    origin_ = margin - low;
    const size_t size = is_empty_ ? margin : origin_ + high + element_.extent;
    const size_t mapped = (size + page_size() - 1) / page_size() * page_size();
    void* pages = mmap(nullptr, mapped + page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    mapping_ = {static_cast<uint8_t*>(pages), mapped};
    memory_ = mapping_.last(size);
}

void Buffer::describe(const Block& block) {
    const bool is_hollow = block.shape == Shape::hollow && block.items == 0;
    counts_.push_back(is_hollow ? 5 : covers_block(block.shape) ? 1 : block.items);
    if (!types_.empty() && listing_ != Listing::by_types) return;

    const auto extent = static_cast<MPI_Aint>(element_.extent);
    MPI_Datatype type = element_.type;
    const auto derive = [&](auto constructor, auto... arguments) {
        constructor(arguments..., &type);
        MPI_Type_commit(&derived_.emplace_back(type));
    };
    const MPI_Aint offset =
        is_absolute_ ? reinterpret_cast<MPI_Aint>(memory_.data()) + origin_ : lower_bound_of_shifted;
    if (is_absolute_ || block.shape == Shape::shifted) derive(MPI_Type_create_hindexed_block, 1, 1, &offset, type);
    if (is_hollow || block.shape == Shape::lump) derive(MPI_Type_contiguous, block.items, type);
    if (block.shape == Shape::spaced) derive(MPI_Type_create_resized, type, 0, block.step);
    if (covers_block(block.shape) && block.shape != Shape::lump)
        derive(MPI_Type_create_hvector, block.items, 1, block.step, type);
    if (block.shape == Shape::strided) derive(MPI_Type_create_resized, type, 0, block.items * block.step);
    if (block.shape == Shape::column) derive(MPI_Type_create_resized, type, 0, extent);
    types_.push_back(type);
}

Side Buffer::side() const {
    return {.buffer = is_empty_ || is_absolute_ ? MPI_BOTTOM : memory_.data() + origin_,
            .count = counts_[0],
            .type = types_[0],
            .counts = counts_.data(),
            .displacements = displacements_.data(),
            .types = types_.data()};
}

void Buffer::free_types() {
    for (MPI_Datatype& type : derived_) MPI_Type_free(&type);
    derived_.clear();
}

void Buffer::set_writable(bool writable) {
    mprotect(mapping_.data(), mapping_.size(), writable ? PROT_READ | PROT_WRITE : PROT_READ);
}

void Buffer::reset(uint64_t seed) {
    image_ = payload(memory_.size(), seed);
    set_writable(true);
    std::ranges::copy(image_, memory_.begin());
}

void Buffer::scatter(uint8_t* memory, const Block& block, const Bytes& items) const {
    if (items.empty()) return;
    uint8_t* place = memory + origin_ + block.start;
    if (element_.fields.empty() && block.step == static_cast<ptrdiff_t>(element_.extent)) {
        std::ranges::copy(items, place);
        return;
    }
    for (size_t at = 0; at < items.size(); at += element_.extent, place += block.step) {
        if (element_.fields.empty()) std::copy_n(&items[at], element_.extent, place);
        for (const auto [offset, size] : element_.fields) std::copy_n(&items[at + offset], size, place + offset);
    }
}

void Buffer::put(int block, const Bytes& items) {
    scatter(memory_.data(), blocks_[block], items);
    expect(block, items);
}

void Buffer::expect(int block, const Bytes& items) { scatter(image_.data(), blocks_[block], items); }

void Buffer::forgive() {
    for (const Block& block : blocks_) {
        for (ptrdiff_t item = 0, at = origin_ + block.start; item < block.items; ++item, at += block.step)
            std::copy_n(&memory_[at], element_.extent, &image_[at]);
    }
}

std::optional<ptrdiff_t> Buffer::find_difference() const {
    if (std::memcmp(image_.data(), memory_.data(), image_.size()) == 0) return std::nullopt;
    return std::ranges::mismatch(image_, memory_).in1 - image_.begin() - origin_;
}

}  // namespace yuba::test

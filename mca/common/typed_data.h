#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/copy.h"
#include "base/strided_blocks.h"
#include "common/open_mpi.h"
#include "link/buffer.h"

namespace yuba::mca {

// The three arguments by which MPI names a buffer.
struct TypedData {
    void* base;
    size_t count;
    ompi_datatype_t* type;

    static TypedData of(const void* base, size_t count, ompi_datatype_t* type) {
        return {const_cast<void*>(base), count, type};
    }

    [[nodiscard]] size_t size() const { return count * type->super.size; }
    [[nodiscard]] bool is_one_block() const {
        const uint16_t flags = type->super.flags;
        return (flags & OPAL_DATATYPE_FLAG_NO_GAPS) != 0 ||
               (count == 1 && (flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) != 0) || size() == 0;
    }
    // Through an integer, since the base may be MPI_BOTTOM.
    [[nodiscard]] std::span<std::byte> block() const {
        const intptr_t first = reinterpret_cast<intptr_t>(base) + type->super.true_lb;
        return {reinterpret_cast<std::byte*>(first), size()};  // NOLINT(performance-no-int-to-ptr)
    }
};

enum class Direction { send, receive };

// Open MPI's way through any datatype. A link cuts pieces anywhere. But Open MPI packs only whole elements, and it
// unpacks a split element rightly only if the next piece completes it. What falls short waits in `carry_`.
class StockConvertor {
public:
    StockConvertor(const TypedData& data, Direction direction);
    StockConvertor(const StockConvertor&) = delete;
    StockConvertor& operator=(const StockConvertor&) = delete;
    ~StockConvertor();

    void pack(std::span<std::byte> piece);
    void unpack(std::span<const std::byte> piece);
    void flush();
    // Instead of those: where the data's next bytes lie.
    std::span<const iovec> next_blocks(std::span<iovec> room);

private:
    static constexpr size_t largest_element = 32;

    size_t pack_elements(std::span<std::byte> room);
    void unpack_now(std::span<const std::byte> bytes);

    opal_convertor_t convertor_{};
    std::array<std::byte, largest_element> carry_{};
    size_t carry_begin_ = 0;
    size_t carry_end_ = 0;
};

// Streams a derived datatype, piece by piece.
class Convertor final : public link::Scattered {
public:
    Convertor(const TypedData& data, Direction direction);

    void pack(std::span<std::byte> piece) override { strided_ ? strided_->pack(piece) : stock_->pack(piece); }
    void unpack(std::span<const std::byte> piece) override {
        strided_ ? strided_->unpack(piece) : stock_->unpack(piece);
    }
    // After the last `unpack`.
    void flush() {
        if (stock_) stock_->flush();
    }

private:
    // One of the two. Open MPI calls memcpy for each block, which is several times slower where those are single
    // numbers.
    std::optional<StridedBlocks> strided_;
    std::optional<StockConvertor> stock_;
};

inline TypedData as_typed(std::span<const std::byte> bytes) {
    return TypedData::of(bytes.data(), bytes.size(), &ompi_mpi_byte.dt);
}

void copy_scattered(const TypedData& from, const TypedData& to, size_t size);

// The first `size` bytes of the data, which neither side may be short of.
inline void copy(const TypedData& from, const TypedData& to, size_t size) {
    if (from.is_one_block() && to.is_one_block()) [[likely]]
        return copy_bytes(to.block().data(), from.block().data(), size);
    copy_scattered(from, to, size);
}

inline void pack_all(const TypedData& data, std::span<std::byte> packed) {
    copy(data, as_typed(packed), packed.size());
}
inline void unpack_all(std::span<const std::byte> packed, const TypedData& data) {
    copy(as_typed(packed), data, packed.size());
}

// The engine's view of typed data. Only a derived type with gaps costs a convertor.
class DataView {
public:
    link::Buffer open(const TypedData& data, Direction direction) {
        if (data.is_one_block()) [[likely]]
            return {data.block().data(), data.size()};
        convertor_ = std::make_unique<Convertor>(data, direction);
        return {nullptr, data.size(), convertor_.get()};
    }

    // When the transfer has finished.
    void close(Direction direction) {
        if (!convertor_) [[likely]]
            return;
        if (direction == Direction::receive) convertor_->flush();
        convertor_.reset();
    }

private:
    std::unique_ptr<Convertor> convertor_;
};

}  // namespace yuba::mca

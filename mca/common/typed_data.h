#pragma once

#include <array>
#include <memory>
#include <optional>

#include "common/open_mpi.h"
#include "common/strided_blocks.h"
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

// Streams a derived datatype through Open MPI's convertor, piece by piece.
class Convertor final : public link::Scattered {
public:
    Convertor(const TypedData& data, Direction direction);
    Convertor(const Convertor&) = delete;
    Convertor& operator=(const Convertor&) = delete;
    ~Convertor();

    void pack(std::span<std::byte> piece) override;
    void unpack(std::span<const std::byte> piece) override;
    // After the last `unpack`.
    void flush();
    // Instead of those: where the data's next bytes lie.
    std::span<const iovec> next_blocks(std::span<iovec> room);

private:
    // A link cuts pieces anywhere. But the convertor packs only whole elements, and it unpacks a split element rightly
    // only if the next piece completes it. What falls short waits in `carry_`.
    static constexpr size_t largest_element = 32;

    size_t pack_elements(std::span<std::byte> room);
    void unpack_now(std::span<const std::byte> bytes);

    std::optional<StridedBlocks> strided_;  // packs and unpacks instead, if the type is that simple
    opal_convertor_t convertor_{};
    std::array<std::byte, largest_element> carry_{};
    size_t carry_begin_ = 0;
    size_t carry_end_ = 0;
};

// For all of the data at once.
void pack_all(const TypedData& data, std::span<std::byte> packed);
void unpack_all(std::span<const std::byte> packed, const TypedData& data);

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

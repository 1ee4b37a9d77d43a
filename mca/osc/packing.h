#pragma once

#include <array>
#include <memory>

#include "base/copy.h"
#include "common/typed_data.h"

namespace yuba::mca::osc {

void copy_scattered(const TypedData& from, const TypedData& to, size_t size);

// The first `size` bytes of the data, which neither side may be short of.
inline void copy(const TypedData& from, const TypedData& to, size_t size) {
    if (from.is_one_block() && to.is_one_block()) [[likely]]
        return copy_bytes(to.block().data(), from.block().data(), size);
    copy_scattered(from, to, size);
}

inline TypedData as_typed(std::span<const std::byte> bytes) {
    return TypedData::of(bytes.data(), bytes.size(), &ompi_mpi_byte.dt);
}

// The same layout at another address, which may be one in another process.
inline TypedData placed_at(uintptr_t address, const TypedData& layout) {
    return {reinterpret_cast<void*>(address), layout.count, layout.type};  // NOLINT(performance-no-int-to-ptr)
}

// Room for packed data, aligned for any number. A few elements need no allocation.
class Staging {
public:
    static constexpr size_t small_size = 64;

    Staging() {}  // NOLINT(*-member-init): the bytes are written before they are read
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;

    std::span<std::byte> reserve(size_t size) {
        if (size > small_size) large_ = std::make_unique_for_overwrite<std::byte[]>(size);
        return bytes_ = {size > small_size ? large_.get() : small_.data(), size};
    }
    std::span<std::byte> fill(const TypedData& data, size_t size) {
        copy(data, as_typed(reserve(size)), size);
        return bytes_;
    }
    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    alignas(std::max_align_t) std::array<std::byte, small_size> small_;
    std::unique_ptr<std::byte[]> large_;
    std::span<std::byte> bytes_;
};

}  // namespace yuba::mca::osc

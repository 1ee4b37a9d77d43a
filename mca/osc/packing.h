#pragma once

#include <array>
#include <memory>

#include "common/typed_data.h"

namespace yuba::mca::osc {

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
        pack_all(data, reserve(size));
        return bytes_;
    }
    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    alignas(std::max_align_t) std::array<std::byte, small_size> small_;
    std::unique_ptr<std::byte[]> large_;
    std::span<std::byte> bytes_;
};

}  // namespace yuba::mca::osc

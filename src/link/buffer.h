#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace yuba::link {

// Data that is not one block of memory. It is asked for each byte once, in order, in pieces of any length, and
// possibly on the background thread. It must not throw: a slot that is reserved has to be filled.
class Scattered {
public:
    virtual void pack(std::span<std::byte> piece) = 0;
    virtual void unpack(std::span<const std::byte> piece) = 0;

protected:
    ~Scattered() = default;
};

// What a message is read from or written to: `size` bytes at `base`, unless `scattered` is set.
struct Buffer {
    std::byte* base = nullptr;
    size_t size = 0;
    Scattered* scattered = nullptr;

    static Buffer at(const void* base, size_t size) { return {static_cast<std::byte*>(const_cast<void*>(base)), size}; }
};

}  // namespace yuba::link

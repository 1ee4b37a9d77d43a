#pragma once

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "link/buffer.h"
#include "provider/info.h"

namespace yuba::provider {

using Pieces = std::span<const iovec>;

inline size_t total_size(Pieces pieces) {
    size_t size = 0;
    for (const iovec& piece : pieces) size += piece.iov_len;
    return size;
}

inline iovec piece_at(const void* base, size_t size) { return {const_cast<void*>(base), size}; }

// Copies the pieces to `place`, and returns their end there.
inline std::byte* gather(Pieces pieces, std::byte* place) {
    for (const iovec& piece : pieces)
        place = std::copy_n(static_cast<std::byte*>(piece.iov_base), piece.iov_len, place);
    return place;
}

// Shows the engine a list of up to iov_limit pieces as one buffer. It keeps a copy of the list, as libfabric demands.
class IoVector final : public link::Scattered {
public:
    link::Buffer buffer_of(Pieces pieces) {
        if (pieces.size() == 1) [[likely]] {
            return link::Buffer::at(pieces[0].iov_base, pieces[0].iov_len);
        }
        if (pieces.empty()) return {};
        std::ranges::copy(pieces, rest_.begin());
        current_ = 0;
        return {nullptr, total_size(pieces), this};
    }

    void pack(std::span<std::byte> out) override {
        advance(out.size(), [&](void* ours, size_t offset, size_t size) { std::memcpy(&out[offset], ours, size); });
    }

    void unpack(std::span<const std::byte> in) override {
        advance(in.size(), [&](void* ours, size_t offset, size_t size) { std::memcpy(ours, &in[offset], size); });
    }

private:
    template <typename Copy>
    void advance(size_t total, Copy copy) {
        for (size_t done = 0; done < total;) {
            while (rest_[current_].iov_len == 0) ++current_;
            iovec& piece = rest_[current_];
            const size_t size = std::min(piece.iov_len, total - done);
            copy(piece.iov_base, done, size);
            piece = {static_cast<std::byte*>(piece.iov_base) + size, piece.iov_len - size};
            done += size;
        }
    }

    std::array<iovec, iov_limit> rest_;
    size_t current_ = 0;
};

}  // namespace yuba::provider

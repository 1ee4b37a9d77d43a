#pragma once

#include <array>
#include <cstdint>

#include "base/cache.h"
#include "base/copy.h"

namespace yuba {

// Copies into memory that another core will read next. One thread uses it at a time.
//
// Where the two cores share a cache, plain stores are best. Where they do not, each must first take its line back from
// the reader, and stores that bypass the caches are three times as fast. A virtual machine hides which it is, and moves
// its cores about, so this times both kinds as it goes.
class OutboundCopier {
public:
    enum Stores : uint8_t { plain, bypassing };

    // Like plain stores, these are ordered before a later release.
    void copy(std::byte* to, const std::byte* from, size_t size) {
        size < least_timed ? copy_bytes(to, from, size) : copy_timed(to, from, size);
    }

    // For memory that nobody reads any more, and that the next copy is likely to fill. It may spoil the bytes.
    static void prepare(std::byte* to, size_t size) {
        if (size < least_timed) claim_lines(to, size);
    }

    [[nodiscard]] Stores preference() const { return preferred_; }
    // The kind to use for the next long copy, and what that then took for each KiB, in ticks of the time-stamp counter.
    Stores choose();
    void learn(Stores stores, uint32_t cost);

private:
    // Beneath this, the fence that must follow bypassing stores outweighs the gain.
    static constexpr size_t least_timed = 4096;

    void copy_timed(std::byte* to, const std::byte* from, size_t size);

    Stores preferred_ = plain;
    uint8_t until_trial_ = 8;
    std::array<std::array<uint32_t, 2>, 2> latest_costs_ = {{{0, 0}, {UINT32_MAX, UINT32_MAX}}};
};

}  // namespace yuba

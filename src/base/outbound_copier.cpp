#include "base/outbound_copier.h"

#include <algorithm>

#ifdef __x86_64__
#include <x86intrin.h>
#endif

namespace yuba {

// Bypassing makes the reader go to main memory, so it loses within a shared cache even where the writer gains.
constexpr uint32_t most_within_a_cache = 230;

// The periods are prime, so that trials do not always fall on the same piece of a message.
OutboundCopier::Stores OutboundCopier::choose() {
    if (std::ranges::min(latest_costs_[plain]) <= most_within_a_cache) return plain;
    if (--until_trial_ != 0) return preferred_;
    until_trial_ = preferred_ == plain ? 127 : 251;
    return preferred_ == plain ? bypassing : plain;
}

void OutboundCopier::learn(Stores stores, uint32_t cost) {
    std::array<uint32_t, 2>& latest = latest_costs_[stores];
    latest = {latest[1], cost};
    // The lesser of two leaves out a copy that was interrupted.
    const uint64_t of_plain = std::ranges::min(latest_costs_[plain]);
    const uint64_t of_bypassing = std::ranges::min(latest_costs_[bypassing]);
    preferred_ = of_plain > most_within_a_cache && 4 * of_plain > 5 * of_bypassing ? bypassing : plain;
}

#ifdef __x86_64__
namespace {

void copy_bypassing_caches(std::byte* to, const std::byte* from, size_t size) {
    constexpr size_t line = 64;
    size_t done = -reinterpret_cast<uintptr_t>(to) % line;
    std::memcpy(to, from, done);
    for (; done + line <= size; done += line) {
        const auto* source = reinterpret_cast<const __m128i_u*>(from + done);
        auto* target = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
        for (size_t part = 0; part < line / sizeof(__m128i); ++part)
            _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
    }
    std::memcpy(to + done, from + done, size - done);
    _mm_sfence();
}

}  // namespace

void OutboundCopier::copy_timed(std::byte* to, const std::byte* from, size_t size) {
    const Stores stores = choose();
    const uint64_t start = __rdtsc();
    stores == plain ? copy_bytes(to, from, size) : copy_bypassing_caches(to, from, size);
    learn(stores, static_cast<uint32_t>(std::min<uint64_t>((__rdtsc() - start) / (size / 1024), UINT32_MAX)));
}
#else
void OutboundCopier::copy_timed(std::byte* to, const std::byte* from, size_t size) { copy_bytes(to, from, size); }
#endif

}  // namespace yuba

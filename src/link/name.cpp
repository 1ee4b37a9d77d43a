#include "link/name.h"

#include <sodium.h>

namespace yuba::link {
namespace {

enum class Use : uint64_t { tag, mask };

// The name is masked by a hash of its own tag, so that no part of a token can be guessed without the key.
struct Halves {
    uint64_t tag;
    uint64_t masked_name;
};

uint64_t keyed_hash(const job::Key& key, Use use, uint64_t value) {
    const std::array words{static_cast<uint64_t>(use), value};
    std::array<unsigned char, sizeof(Halves)> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(words.data()), sizeof words,
                       reinterpret_cast<const unsigned char*>(key.data()), key.size());
    return std::bit_cast<Halves>(hash).tag;
}

}  // namespace

std::optional<Name> Name::of(const Token& token, const job::Key& key) {
    const auto [tag, masked_name] = std::bit_cast<Halves>(token);
    const uint64_t name = masked_name ^ keyed_hash(key, Use::mask, tag);
    if (tag != keyed_hash(key, Use::tag, name)) return std::nullopt;
    return std::bit_cast<Name>(name);
}

Token Name::token(const job::Key& key) const {
    const uint64_t tag = keyed_hash(key, Use::tag, bits());
    return std::bit_cast<Token>(Halves{tag, bits() ^ keyed_hash(key, Use::mask, tag)});
}

}  // namespace yuba::link

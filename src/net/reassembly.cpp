#include "net/reassembly.h"

#include "base/error.h"
#include "net/packet.h"

namespace yuba::net {
namespace {

size_t cost_of(size_t size) { return size + 96; }

}  // namespace

void Reassembly::take(uint64_t offset, std::span<const std::byte> bytes) {
    if (offset > received_) return keep(offset, bytes);
    pass_on(offset, bytes);
    while (!early_.empty() && early_.begin()->first <= received_) {
        const auto piece = early_.extract(early_.begin());
        early_cost_ -= cost_of(piece.mapped().size());
        pass_on(piece.key(), piece.mapped());
    }
}

void Reassembly::pass_on(uint64_t offset, std::span<const std::byte> bytes) {
    if (received_ - offset >= bytes.size()) return;
    bytes = bytes.subspan(received_ - offset);
    received_ += bytes.size();
    reader_.consume(bytes);
}

void Reassembly::keep(uint64_t offset, std::span<const std::byte> bytes) {
    if (offset + bytes.size() > received_ + max_ahead) throw ProtocolError("it sent bytes too far ahead");
    // Only repeats that overlap can come to this much. What is dropped is repeated once more.
    if (early_cost_ > 2 * max_ahead) return;
    const auto [place, is_new] = early_.try_emplace(offset);
    std::vector<std::byte>& kept = place->second;
    if (!is_new && kept.size() >= bytes.size()) return;
    early_cost_ += is_new ? cost_of(bytes.size()) : bytes.size() - kept.size();
    kept.assign(bytes.begin(), bytes.end());
}

}  // namespace yuba::net

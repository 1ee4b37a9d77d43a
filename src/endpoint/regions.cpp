#include "endpoint/regions.h"

#include <algorithm>

namespace yuba::endpoint {

void Walk::add(std::byte* start, const Extent& extent, const Region* region) {
    if (extent.length == 0 || extent.count == 0) return;
    const StridedBlocks::Shape row{extent.length, extent.count, static_cast<ptrdiff_t>(extent.stride), 0};
    runs_.push_back({{reinterpret_cast<intptr_t>(start), row}, extent.length * extent.count, region});
}

void Walk::clear() {
    runs_.clear();
    run_ = 0;
}

void Walk::go_through(std::span<std::byte> bytes) {
    clear();
    add(bytes.data(), {.length = bytes.size()}, nullptr);
}

std::span<std::byte> Walk::ahead() const {
    return run_ == runs_.size() ? std::span<std::byte>() : runs_[run_].blocks.ahead();
}

void Walk::count_off(size_t size) {
    if ((runs_[run_].bytes_left -= size) == 0) ++run_;
}

void Walk::advance(size_t size) {
    if (size == 0) return;
    runs_[run_].blocks.advance(size);
    count_off(size);
}

void Walk::pack(std::span<std::byte> piece) {
    while (!piece.empty()) {
        const size_t size = std::min(runs_[run_].bytes_left, piece.size());
        runs_[run_].blocks.pack(piece.first(size));
        count_off(size);
        piece = piece.subspan(size);
    }
}

void Walk::unpack(std::span<const std::byte> piece) {
    // A link may have read it straight into its place.
    if (const std::span<std::byte> block = ahead(); block.data() == piece.data() && block.size() >= piece.size())
        return advance(piece.size());
    while (!piece.empty()) {
        const size_t size = std::min(runs_[run_].bytes_left, piece.size());
        runs_[run_].blocks.unpack(piece.first(size));
        count_off(size);
        piece = piece.subspan(size);
    }
}

bool Walk::touches(const Region& region) const {
    return std::ranges::any_of(runs_, [&](const Run& run) { return run.region == &region; });
}

bool Regions::add(uint64_t key, const Region& region) {
    const Region* before = find(key, region.address);
    if (before != nullptr && region.address - before->address < before->size) return false;
    const auto after = regions_.upper_bound({key, region.address});
    if (after != regions_.end() && after->first.first == key && after->second.address - region.address < region.size)
        return false;
    return regions_.emplace(std::pair(key, region.address), region).second;
}

const Region* Regions::find(uint64_t key, uint64_t address) const {
    const auto after = regions_.upper_bound({key, address});
    if (after == regions_.begin()) return nullptr;
    const auto& [name, region] = *std::prev(after);
    return name.first == key && address - region.address <= region.size ? &region : nullptr;
}

const Region* Regions::admit(const Request& request, const Extent& extent, Walk& walk) const {
    const Region* region = find(request.key, extent.address);
    if (region == nullptr || (request.modifies() && !region->writable) || (request.fetches != 0 && !region->readable))
        return nullptr;
    const uint64_t offset = extent.address - region->address;
    const uint64_t room = region->size - offset;
    uint64_t last = 0;
    if (__builtin_mul_overflow(extent.stride, extent.count - 1, &last) || last > room || extent.length > room - last)
        return nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a region may be all of memory, from null on
    walk.add(reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(region->base) + offset), extent, region);
    return region;
}

}  // namespace yuba::endpoint

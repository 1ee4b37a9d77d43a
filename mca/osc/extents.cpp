#include "osc/extents.h"

#include <algorithm>
#include <array>

namespace yuba::mca::osc {
namespace {

using endpoint::Extent;

constexpr size_t max_blocks_of_element = 2;  // as in MPI_SHORT_INT

// Takes the block into the extent if it is the next in a row.
bool extend(Extent& extent, uint64_t address, uint64_t length) {
    if (length != extent.length) return false;
    if (extent.count == 1 && address >= extent.address + length) extent.stride = address - extent.address;
    if (extent.stride == 0 || address != extent.address + extent.count * extent.stride) return false;
    ++extent.count;
    return true;
}

template <typename Visit>
void for_each_block(const TypedData& data, size_t size, Visit visit) {
    StockConvertor convertor(data, Direction::send);
    std::array<iovec, 128> room;  // NOLINT(*-member-init): written before it is read
    while (size != 0) {
        for (const iovec& block : convertor.next_blocks(room)) {
            const size_t length = std::min(block.iov_len, size);
            visit(reinterpret_cast<uintptr_t>(block.iov_base), length);
            size -= length;
        }
    }
}

}  // namespace

std::vector<Batch> list_extents(const TypedData& data, size_t size, const Batching& batching,
                                std::vector<Extent>& extents) {
    std::vector<Batch> batches(1);
    size_t limit = batching.max_size;
    for_each_block(data, size, [&](uint64_t address, uint64_t remaining) {
        while (remaining != 0) {
            if (const Batch& last = batches.back(); last.extents + max_blocks_of_element >= endpoint::max_extents)
                limit = (last.size + batching.element_size - 1) / batching.element_size * batching.element_size;
            if (batches.back().size == limit) {
                batches.emplace_back();
                limit = batching.max_size;
            }
            Batch& batch = batches.back();
            const uint64_t length = std::min(remaining, limit - batch.size);
            if (!batching.may_stride || batch.extents == 0 || !extend(extents.back(), address, length)) {
                extents.push_back({.address = address, .length = length});
                ++batch.extents;
            }
            batch.size += length;
            address += length;
            remaining -= length;
        }
    });
    return batches;
}

}  // namespace yuba::mca::osc

#include "osc/extents.h"

#include <algorithm>
#include <array>

namespace yuba::mca::osc {
namespace {

using endpoint::Extent;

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
    Convertor convertor(data, Direction::send);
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

std::vector<Batch> list_extents(const TypedData& data, size_t size, size_t batch_size, bool may_stride,
                                std::vector<Extent>& extents) {
    std::vector<Batch> batches(1);
    for_each_block(data, size, [&](uint64_t address, uint64_t remaining) {
        while (remaining != 0) {
            if (batches.back().size == batch_size || batches.back().extents == endpoint::max_extents)
                batches.emplace_back();
            Batch& batch = batches.back();
            const uint64_t length = std::min(remaining, batch_size - batch.size);
            if (!may_stride || batch.extents == 0 || !extend(extents.back(), address, length)) {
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

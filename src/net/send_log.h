#pragma once

#include <sys/uio.h>

#include <array>
#include <boost/container/deque.hpp>
#include <memory>
#include <span>
#include <vector>

#include "net/frame_reader.h"

namespace yuba::net {

// Memory for send logs. It keeps a few spare blocks, since fresh pages cost a fault each.
class BlockPool {
public:
    struct Block {
        std::unique_ptr<std::byte[]> bytes;
        size_t capacity = 0;
    };

    Block take(size_t least);
    void give_back(Block block);

private:
    static constexpr std::array<size_t, 2> capacities = {16 * 1024, sizeof(FrameHead) + max_frame_payload};
    static constexpr std::array<size_t, capacities.size()> max_spares = {16, 8};

    std::array<std::vector<Block>, capacities.size()> spares_;
};

// The bytes for one peer, from when they are sent until they are acknowledged, so that any path can repeat them.
class SendLog {
public:
    explicit SendLog(BlockPool& pool) : pool_(pool) {}

    // Room for the next bytes.
    std::byte* append(size_t size);
    // The same, followed by bytes that stay where they are. With `will_keep`, `keep_loan` must come next.
    std::byte* append(size_t size, std::span<const std::byte> lent, bool will_keep);
    // Puts a copy in the place of the last loan.
    void keep_loan();

    // Goes on with copies of what was lent from this memory.
    void return_loans(std::span<const std::byte> memory);

    // Describes up to `size` bytes from `offset`. Shortens `pieces` to those used, and returns their bytes.
    size_t gather(uint64_t offset, size_t size, std::span<iovec>& pieces) const;
    void release_before(uint64_t offset);

    [[nodiscard]] uint64_t end() const { return end_; }
    [[nodiscard]] size_t copied() const { return copied_; }

private:
    struct Entry {
        uint64_t begin = 0;
        BlockPool::Block block;
        size_t used = 0;
        std::span<const std::byte> lent{};  // follows the block's bytes
        std::vector<std::byte> returned{};  // where `lent` lies after `return_loans`

        [[nodiscard]] uint64_t end() const { return begin + used + lent.size(); }
    };

    void make_room(size_t size);

    BlockPool& pool_;
    boost::container::deque<Entry> entries_;
    uint64_t end_ = 0;
    size_t copied_ = 0;
};

}  // namespace yuba::net

#pragma once

#include <sys/uio.h>

#include <array>
#include <boost/container/deque.hpp>
#include <memory>
#include <span>
#include <vector>

#include "net/wire.h"

namespace yuba::net {

// Memory for send logs. It keeps a few spare blocks, since fresh pages cost a fault each.
class BlockPool {
public:
    static constexpr size_t max_copied_payload = 256 * 1024;

    struct Block {
        std::unique_ptr<std::byte[]> bytes;
        size_t capacity = 0;
    };

    Block take(size_t least);
    void give_back(Block block);

private:
    static constexpr std::array<size_t, 2> capacities = {16 * 1024, sizeof(WireHeader) + max_copied_payload};
    static constexpr size_t max_spares = 16;

    std::array<std::vector<Block>, capacities.size()> spares_;
};

// The bytes for one peer, from when they are sent until they are acknowledged, so that any connection can repeat them.
class SendLog {
public:
    explicit SendLog(BlockPool& pool) : pool_(pool) {}

    // Room for a header and the `copied` bytes of its payload. If the payload lies elsewhere instead, `lent` says
    // where. It all stays until `sequence` is acknowledged.
    std::byte* append(uint32_t sequence, size_t copied, std::span<const std::byte> lent = {});

    // Fills `pieces` with what the connection has yet to take, and returns how many it used.
    size_t gather_unwritten(std::span<iovec> pieces) const;
    void mark_written(size_t bytes);
    // For a new connection: everything is unwritten again, from the start of a frame.
    void rewind();
    void release_through(uint32_t sequence);

    // Whether lent bytes of a frame up to `sequence` are still here.
    [[nodiscard]] bool has_loan_through(uint32_t sequence) const;
    [[nodiscard]] size_t unwritten() const { return unwritten_; }
    [[nodiscard]] size_t copied() const { return copied_; }

private:
    // Whole frames, of which the last may end in lent bytes.
    struct Entry {
        BlockPool::Block block;
        size_t used = 0;
        std::span<const std::byte> lent;
        uint32_t last_sequence = 0;

        [[nodiscard]] size_t size() const { return used + lent.size(); }
    };

    BlockPool& pool_;
    boost::container::deque<Entry> entries_;
    size_t writing_ = 0;  // the first entry that may have unwritten bytes
    size_t written_ = 0;  // of that entry
    size_t unwritten_ = 0;
    size_t copied_ = 0;
};

}  // namespace yuba::net

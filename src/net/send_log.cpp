#include "net/send_log.h"

#include <algorithm>

namespace yuba::net {

BlockPool::Block BlockPool::take(size_t least) {
    const size_t kind = least <= capacities[0] ? 0 : 1;
    if (spares_[kind].empty()) return {std::make_unique_for_overwrite<std::byte[]>(capacities[kind]), capacities[kind]};
    Block block = std::move(spares_[kind].back());
    spares_[kind].pop_back();
    return block;
}

void BlockPool::give_back(Block block) {
    std::vector<Block>& spares = spares_[block.capacity == capacities[0] ? 0 : 1];
    if (spares.size() < max_spares) spares.push_back(std::move(block));
}

std::byte* SendLog::append(uint32_t sequence, size_t copied, std::span<const std::byte> lent) {
    const size_t size = sizeof(WireHeader) + copied;
    if (entries_.empty() || !entries_.back().lent.empty() ||
        entries_.back().block.capacity - entries_.back().used < size) {
        entries_.emplace_back().block = pool_.take(size);
    }
    Entry& entry = entries_.back();
    std::byte* place = &entry.block.bytes[entry.used];
    entry.used += size;
    entry.lent = lent;
    entry.last_sequence = sequence;
    unwritten_ += size + lent.size();
    copied_ += size;
    return place;
}

size_t SendLog::gather_unwritten(std::span<iovec> pieces) const {
    size_t count = 0;
    size_t skip = written_;
    for (size_t index = writing_; index < entries_.size() && count + 2 <= pieces.size(); ++index) {
        const Entry& entry = entries_[index];
        for (const auto part : {std::span<const std::byte>(entry.block.bytes.get(), entry.used), entry.lent}) {
            const size_t skipped = std::min(skip, part.size());
            skip -= skipped;
            if (skipped == part.size()) continue;
            pieces[count++] = {const_cast<std::byte*>(part.data()) + skipped, part.size() - skipped};
        }
    }
    return count;
}

void SendLog::mark_written(size_t bytes) {
    unwritten_ -= bytes;
    written_ += bytes;
    while (writing_ + 1 < entries_.size() && written_ >= entries_[writing_].size()) {
        written_ -= entries_[writing_++].size();
    }
}

void SendLog::rewind() {
    writing_ = written_ = unwritten_ = 0;
    for (const Entry& entry : entries_) unwritten_ += entry.size();
}

void SendLog::release_through(uint32_t sequence) {
    while (!entries_.empty() && !is_after(entries_.front().last_sequence, sequence)) {
        Entry& entry = entries_.front();
        if (writing_ > 0) {
            --writing_;
        } else if (written_ >= entry.size()) {
            written_ -= entry.size();
        } else {
            return;
        }
        copied_ -= entry.used;
        pool_.give_back(std::move(entry.block));
        entries_.pop_front();
    }
}

bool SendLog::has_loan_through(uint32_t sequence) const {
    for (const Entry& entry : entries_) {
        if (is_after(entry.last_sequence, sequence)) return false;
        if (!entry.lent.empty()) return true;
    }
    return false;
}

}  // namespace yuba::net

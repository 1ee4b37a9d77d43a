#include "net/send_log.h"

#include <algorithm>
#include <utility>

#include "base/copy.h"

namespace yuba::net {

BlockPool::Block BlockPool::take(size_t least) {
    const size_t kind = least <= capacities[0] ? 0 : 1;
    if (spares_[kind].empty()) return {std::make_unique_for_overwrite<std::byte[]>(capacities[kind]), capacities[kind]};
    Block block = std::move(spares_[kind].back());
    spares_[kind].pop_back();
    return block;
}

void BlockPool::give_back(Block block) {
    const size_t kind = block.capacity == capacities[0] ? 0 : 1;
    if (spares_[kind].size() < max_spares[kind]) spares_[kind].push_back(std::move(block));
}

void SendLog::make_room(size_t size) {
    if (!entries_.empty() && entries_.back().lent.empty() &&
        entries_.back().block.capacity - entries_.back().used >= size)
        return;
    entries_.push_back({end_, pool_.take(size)});
}

std::byte* SendLog::append(size_t size) {
    make_room(size);
    Entry& entry = entries_.back();
    end_ += size;
    copied_ += size;
    return &entry.block.bytes[std::exchange(entry.used, entry.used + size)];
}

std::byte* SendLog::append(size_t size, std::span<const std::byte> lent, bool will_keep) {
    if (will_keep) make_room(size + lent.size());
    std::byte* place = append(size);
    entries_.back().lent = lent;
    end_ += lent.size();
    return place;
}

void SendLog::keep_loan() {
    const std::span<const std::byte> lent = std::exchange(entries_.back().lent, {});
    end_ -= lent.size();
    copy_bytes(append(lent.size()), lent.data(), lent.size());
}

void SendLog::return_loans(std::span<const std::byte> memory) {
    for (Entry& entry : entries_) {
        const size_t offset =
            reinterpret_cast<uintptr_t>(entry.lent.data()) - reinterpret_cast<uintptr_t>(memory.data());
        if (offset >= memory.size() || !entry.returned.empty()) continue;
        entry.returned.assign(entry.lent.begin(), entry.lent.end());
        entry.lent = entry.returned;
    }
}

size_t SendLog::gather(uint64_t offset, size_t size, std::span<iovec>& pieces) const {
    size_t count = 0;
    size_t gathered = 0;
    auto entry = entries_.end() - 1;
    if (offset < entry->begin) entry = std::ranges::upper_bound(entries_, offset, {}, &Entry::end);
    for (size_t skip = offset - entry->begin; gathered < size && count + 2 <= pieces.size(); ++entry) {
        for (auto part : {std::span<const std::byte>(entry->block.bytes.get(), entry->used), entry->lent}) {
            const size_t skipped = std::min(skip, part.size());
            skip -= skipped;
            part = part.subspan(skipped, std::min(part.size() - skipped, size - gathered));
            if (!part.empty()) pieces[count++] = {const_cast<std::byte*>(part.data()), part.size()};
            gathered += part.size();
        }
    }
    pieces = pieces.first(count);
    return gathered;
}

void SendLog::release_before(uint64_t offset) {
    for (; !entries_.empty() && entries_.front().end() <= offset; entries_.pop_front()) {
        copied_ -= entries_.front().used;
        pool_.give_back(std::move(entries_.front().block));
    }
}

}  // namespace yuba::net

#include "net/packet_reader.h"

namespace yuba::net {
namespace {

// As far as the start of a head tells.
size_t size_of_head(std::span<const std::byte> start) {
    return head_size(start.size() < sizeof(PacketHeader) ? 0
                                                         : static_cast<size_t>(start[offsetof(PacketHeader, steps)]));
}

}  // namespace

bool PacketReader::take_head(std::span<const std::byte>& bytes) {
    if (const size_t size = size_of_head(bytes); cut_head_.empty() && size <= bytes.size()) [[likely]] {
        read_head(bytes.first(size), packet_);
        bytes = bytes.subspan(size);
        return true;
    }
    while (cut_head_.size() < size_of_head(cut_head_)) {
        if (bytes.empty()) return false;
        const auto part = bytes.first(std::min(bytes.size(), size_of_head(cut_head_) - cut_head_.size()));
        cut_head_.insert(cut_head_.end(), part.begin(), part.end());
        bytes = bytes.subspan(part.size());
    }
    read_head(cut_head_, packet_);
    cut_head_.clear();
    return true;
}

}  // namespace yuba::net

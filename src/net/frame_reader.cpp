#include "net/frame_reader.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace yuba::net {

void FrameReader::consume(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const size_t of_head = std::min(bytes.size(), sizeof head_ - head_size_);
        std::memcpy(reinterpret_cast<std::byte*>(&head_) + head_size_, bytes.data(), of_head);
        bytes = bytes.subspan(of_head);
        head_size_ += of_head;
        if (head_size_ < sizeof head_) return;

        const bool is_remark = head_.header.kind == link::FrameKind::link;
        if (head_.size > (is_remark ? 0 : max_frame_payload))
            throw ProtocolError("it sent a frame of {} bytes", head_.size);
        const auto part = bytes.first(std::min(bytes.size(), head_.size - delivered_));
        bytes = bytes.subspan(part.size());
        if (is_remark) {
            heard_goodbye_ |= static_cast<Remark>(head_.header.key) == Remark::goodbye;
        } else if (!part.empty() || head_.size == 0) {
            sink_.deliver(remote_, delivered_ == 0 ? head_.header : link::FrameHeader{}, part);
        }
        delivered_ += part.size();
        if (delivered_ == head_.size) head_size_ = delivered_ = 0;
    }
}

std::span<std::byte> FrameReader::landing() const {
    if (delivered_ == 0) return {};
    const std::span<std::byte> place = sink_.landing(remote_);
    return place.first(std::min(place.size(), head_.size - delivered_));
}

}  // namespace yuba::net

#include "net/frame_reader.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace yuba::net {

void FrameReader::consume(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        if (header_size_ < sizeof header_) {
            const size_t part = std::min(bytes.size(), sizeof header_ - header_size_);
            std::memcpy(reinterpret_cast<std::byte*>(&header_) + header_size_, bytes.data(), part);
            bytes = bytes.subspan(part);
            header_size_ += part;
            if (header_size_ < sizeof header_) return;
            begin_frame();
        }
        const size_t part = std::min<size_t>(bytes.size(), remaining_);
        consume_payload(bytes.first(part));
        bytes = bytes.subspan(part);
    }
}

void FrameReader::begin_frame() {
    const bool is_frame = header_.purpose == Purpose::frame;
    if (header_.purpose > Purpose::goodbye || header_.size > (is_frame ? max_payload : 0)) {
        throw ProtocolError("it sent a header of purpose {} with {} bytes", static_cast<int>(header_.purpose),
                            header_.size);
    }
    if (is_frame && is_after(header_.sequence, received_ + 1)) {
        throw ProtocolError("it sent frame {} after frame {}", header_.sequence, received_);
    }
    if (header_.purpose >= Purpose::refusal) heard_goodbye_ = true;
    if (header_.purpose != Purpose::refusal && is_after(header_.acknowledged, acknowledged_)) {
        acknowledged_ = header_.acknowledged;
    }

    is_repeat_ = !is_frame || header_.sequence != received_ + 1;
    if (!is_repeat_ && delivered_ != 0 && delivered_ >= header_.size) throw ProtocolError("it shortened a frame");
    remaining_ = header_.size;
    repeated_ = is_repeat_ ? header_.size : delivered_;
}

void FrameReader::consume_payload(std::span<const std::byte> bytes) {
    remaining_ -= bytes.size();
    const size_t skipped = std::min<size_t>(bytes.size(), repeated_);
    repeated_ -= skipped;
    bytes = bytes.subspan(skipped);
    if (!is_repeat_ && (!bytes.empty() || header_.size == 0)) {
        sink_.deliver(remote_, delivered_ == 0 ? header_.frame : link::FrameHeader{}, bytes);
        delivered_ += bytes.size();
    }
    if (remaining_ != 0) return;

    header_size_ = 0;
    urged_ |= header_.wants_acknowledgement != 0;
    if (header_.purpose == Purpose::frame) unacknowledged_bytes_ += sizeof header_ + header_.size;
    if (!is_repeat_) {
        ++received_;
        delivered_ = 0;
    }
}

void FrameReader::restart() {
    header_size_ = remaining_ = repeated_ = 0;
    // The old connection may have taken an acknowledgement with it.
    urged_ = received_ != 0;
}

std::span<std::byte> FrameReader::landing() const {
    if (remaining_ == 0 || repeated_ != 0 || delivered_ == 0) return {};
    const std::span<std::byte> place = sink_.landing(remote_);
    return place.first(std::min<size_t>(place.size(), remaining_));
}

uint32_t FrameReader::acknowledge() {
    unacknowledged_bytes_ = 0;
    urged_ = false;
    return received_;
}

}  // namespace yuba::net

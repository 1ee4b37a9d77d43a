#pragma once

#include <vector>

#include "net/packet.h"

namespace yuba::net {

// A part of a packet's payload. Each packet has at least one, which is empty if it has no payload.
struct Piece {
    const Packet& packet;
    size_t start;
    std::span<const std::byte> bytes;

    [[nodiscard]] bool is_last() const { return start + bytes.size() == packet.header.size; }
};

// Turns a connection's bytes into packets. Does no I/O.
class PacketReader {
public:
    // Throws a ProtocolError.
    template <typename OnPiece>
    void consume(std::span<const std::byte> bytes, OnPiece on_piece) {
        while (!bytes.empty()) {
            if (remaining_ == 0) {
                if (!take_head(bytes)) return;
                remaining_ = packet_.header.size;
                if (remaining_ != 0 && bytes.empty()) return;
            }
            const Piece piece{packet_, position(), bytes.first(std::min(bytes.size(), remaining_))};
            bytes = bytes.subspan(piece.bytes.size());
            remaining_ -= piece.bytes.size();
            on_piece(piece);
        }
    }

    // Of the packet that is under way.
    [[nodiscard]] const Packet& packet() const { return packet_; }
    [[nodiscard]] size_t position() const { return packet_.header.size - remaining_; }
    [[nodiscard]] size_t remaining() const { return remaining_; }

private:
    // Moves `bytes` past what it takes, and returns whether the head is whole.
    bool take_head(std::span<const std::byte>& bytes);

    Packet packet_;
    size_t remaining_ = 0;
    std::vector<std::byte> cut_head_;
};

}  // namespace yuba::net

#pragma once

#include <map>
#include <vector>

#include "net/frame_reader.h"

namespace yuba::net {

// Passes each byte of a stream on exactly once and in order, however the packets overtake and repeat each other.
class Reassembly {
public:
    explicit Reassembly(FrameReader& reader) : reader_(reader) {}

    // Throws a ProtocolError.
    void take(uint64_t offset, std::span<const std::byte> bytes);
    // How much has come without a gap.
    [[nodiscard]] uint64_t received() const { return received_; }

private:
    void pass_on(uint64_t offset, std::span<const std::byte> bytes);
    void keep(uint64_t offset, std::span<const std::byte> bytes);

    FrameReader& reader_;
    uint64_t received_ = 0;
    std::map<uint64_t, std::vector<std::byte>> early_;
    size_t early_cost_ = 0;
};

}  // namespace yuba::net

#pragma once

#include "link/link.h"
#include "support.h"

namespace yuba::test {

struct Frame {
    uint64_t key;
    Bytes payload;

    bool operator==(const Frame&) const = default;
    [[nodiscard]] link::FrameHeader header() const {
        return {.key = key, .kind = link::FrameKind::message, .length = payload.size()};
    }
};

// Keeps what a link delivers, with cut frames joined again. Senders are told apart by their addresses' `process`.
class Recorder final : public link::Sink {
public:
    struct Sender : link::Remote {
        std::vector<Frame> frames;
    };

    bool deliver(link::Remote& from, const link::FrameHeader& header,
                 std::span<const std::byte> payload) noexcept override {
        std::vector<Frame>& frames = static_cast<Sender&>(from).frames;
        if (header.kind != link::FrameKind::more || frames.empty()) frames.push_back({header.key, {}});
        frames.back().payload.insert(frames.back().payload.end(), payload.begin(), payload.end());
        return wants_more;
    }
    std::span<std::byte> landing(link::Remote& /*from*/) noexcept override { return landing_place; }
    link::Remote& identify(const link::Address& address) noexcept override { return senders[address.process]; }

    void on_departed(link::Remote& /*remote*/) noexcept override { complaints.emplace_back("it departed"); }
    void on_failed(link::Remote& /*remote*/, const std::string& reason) noexcept override {
        complaints.push_back(reason);
    }

    std::map<uint32_t, Sender> senders;
    std::vector<std::string> complaints;
    Bytes landing_place;
    bool wants_more = true;
};

}  // namespace yuba::test

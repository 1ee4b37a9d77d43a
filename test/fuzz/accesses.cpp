// Feeds an endpoint's remote memory what a faulty peer might send: requests and replies, cut anywhere.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "endpoint/remote_memory.h"

namespace yuba {
namespace {

using Memory = std::vector<std::byte>;
using link::FrameKind;

// Reads all that it is given, so that the sanitizer sees every reply's bytes.
class Drain final : public link::Outlet {
public:
    explicit Drain(FuzzedDataProvider& input) : Outlet(8192), input_(input) {}

    size_t write(const link::FrameHeader& /*header*/, const link::Buffer& payload, link::Hold /*hold*/) override {
        if (input_.ConsumeBool()) return no_room;
        Memory taken(payload.size);
        if (payload.scattered != nullptr) {
            payload.scattered->pack(taken);
        } else {
            std::copy_n(payload.base, payload.size, taken.begin());
        }
        return payload.size;
    }
    uint64_t request_acknowledgement() override { return 0; }
    [[nodiscard]] bool is_acknowledged(uint64_t /*mark*/) const override { return true; }

private:
    FuzzedDataProvider& input_;
};

struct OpenAccess final : endpoint::Access {
    OpenAccess(endpoint::Action action, size_t size) : bytes(size) {
        intent.action = action;
        (action == endpoint::Action::read ? result : buffer) = {bytes.data(), size};
    }
    void on_finished() noexcept override {}
    Memory bytes;
};

// Exposes three regions, of which one is read-only and one goes away, and has three accesses open.
class Host {
public:
    explicit Host(FuzzedDataProvider& input) : input_(input), drain_(input) {
        peer_.outlet = &drain_;
        memory_.expose(0, {writable_.data(), writable_.size()});
        memory_.expose(0, {.base = constant_.data(), .size = constant_.size(), .address = 100, .writable = false});
        memory_.expose(1, {passing_.data(), passing_.size()});
        for (OpenAccess& access : accesses_) {
            access.peer = &peer_;
            endpoint::Requester::prepare(access);
            memory_.start(access);
        }
    }
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    ~Host() {
        if (constant_ != Memory(constant_.size())) std::abort();
    }

    void act() {
        switch (input_.ConsumeIntegralInRange(0, 5)) {
            case 0: memory_.pump(); return;
            case 1:
                memory_.conceal(1, 0);
                passing_ = Memory();
                return;
            case 2: return deliver_noise();
            default: return deliver_request();
        }
    }

private:
    template <typename T>
    T up_to(unsigned most) {
        return static_cast<T>(input_.ConsumeIntegralInRange(0U, most));
    }
    // Mostly small, as random bits would never get past the first check.
    uint64_t number() {
        const int kind = up_to<int>(7);
        return kind == 7 ? input_.ConsumeIntegral<uint64_t>() : up_to<uint64_t>(kind == 6 ? 80'000 : 255);
    }

    void deliver_noise() {
        const link::FrameHeader header{
            .key = up_to<uint64_t>(3), .kind = up_to<FrameKind>(9), .flags = up_to<uint8_t>(7), .length = number()};
        const auto payload = input_.ConsumeBytes<std::byte>(up_to<size_t>(255));
        if (endpoint::RemoteMemory::is_amid_frame(peer_))
            std::ranges::fill(endpoint::RemoteMemory::landing(peer_), std::byte{1});
        if (endpoint::RemoteMemory::claims(peer_, header.kind)) memory_.on_frame(peer_, header, payload);
    }

    void deliver_request() {
        const endpoint::Request request{.key = up_to<uint64_t>(2),
                                        .address = number(),
                                        .size = number(),
                                        .extent_count = up_to<uint32_t>(2),
                                        .action = up_to<endpoint::Action>(4),
                                        .atomic = {up_to<endpoint::Change>(10), up_to<Number>(10), up_to<Operator>(10)},
                                        .fetches = up_to<uint8_t>(1),
                                        .is_answered = up_to<uint8_t>(1)};
        deliver(std::as_bytes(std::span(&request, 1)));
        for (uint32_t count = 0; count < request.extent_count; ++count) {
            const endpoint::Extent extent{number(), number(), number(), number()};
            deliver(std::as_bytes(std::span(&extent, 1)));
        }
        const size_t size = request.operand_size() + request.comparand_size();
        deliver(Memory(std::min<size_t>(size, input_.ConsumeBool() ? 100 : 200'000), std::byte{7}));
    }

    void deliver(std::span<const std::byte> bytes) {
        memory_.on_frame(peer_, {.kind = FrameKind::request, .length = bytes.size()}, bytes);
    }

    FuzzedDataProvider& input_;
    Drain drain_;
    Memory writable_ = Memory(100);
    Memory constant_ = Memory(100);
    Memory passing_ = Memory(70'000);
    std::array<OpenAccess, 3> accesses_{OpenAccess(endpoint::Action::write, 8), OpenAccess(endpoint::Action::read, 300),
                                        OpenAccess(endpoint::Action::read, 0)};
    endpoint::Peer peer_;
    endpoint::List<endpoint::Operation> finished_;
    endpoint::RemoteMemory memory_{finished_};
};

}  // namespace
}  // namespace yuba

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
    FuzzedDataProvider input(data, size);
    yuba::Host host(input);
    try {
        for (int turn = 0; turn < 50 && input.remaining_bytes() != 0; ++turn) host.act();
    } catch (const yuba::ProtocolError&) {
        return 0;
    }
    return 0;
}

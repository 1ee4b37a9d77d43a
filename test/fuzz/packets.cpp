// Feeds a rank or a relay what a faulty neighbour might send: packets, and inside them the endpoint's frames.
#include <fuzzer/FuzzedDataProvider.h>

#include "base/error.h"
#include "endpoint/receiver.h"
#include "net/network.h"
#include "relay/forwarder.h"

namespace yuba {
namespace {

using Bytes = std::vector<std::byte>;

// A ring of three, on whose host 1 the test runs.
const job::Job& ring() {
    static const job::Job job = [] {
        topology::FabricBuilder builder;
        for (const char* name : {"a", "b", "c"}) builder.add_host(name);
        for (topology::NodeId node = 0; node < 3; ++node) {
            builder.add_cable({node, {.address = fmt::format("10.0.{}.1", node)}},
                              {(node + 1) % 3, {.address = fmt::format("10.0.{}.2", node)}});
        }
        job::Job made;
        made.fabric = std::move(builder).build();
        made.relays = {0, 1, 2};
        return made;
    }();
    return job;
}

// Every call is answered, and the input decides what each connection then says.
class Puppets final : public net::Wiring {
public:
    explicit Puppets(FuzzedDataProvider& input) : input_(input) {}

    [[nodiscard]] net::Time now() const override { return now_; }
    void dial(link::Call call) override { calls_.push_back(std::move(call)); }
    void set_ticking(bool /*on*/) override {}

    void act(net::Junction& junction) {
        for (const link::Call& call : std::exchange(calls_, {})) {
            junction.take_up({.peer = call.peer, .generation = call.generation, .port = call.port, .dialled = true},
                             std::make_unique<Puppet>(*this));
        }
        now_ += tick * input_.ConsumeIntegralInRange(0, 10);
        junction.tick();
        if (trunks_.empty()) return;
        net::Trunk& trunk = *trunks_[input_.ConsumeIntegralInRange<size_t>(0, trunks_.size() - 1)];
        trunk.drain();
        trunk.read();
    }

private:
    class Puppet final : public net::Pipe {
    public:
        explicit Puppet(Puppets& all) : all_(all) {}
        ~Puppet() override { std::erase(all_.trunks_, trunk_); }

        void attach(net::Trunk& trunk) override { all_.trunks_.push_back(trunk_ = &trunk); }
        void await_room(bool /*wanted*/) override {}
        size_t write(std::span<const iovec> pieces) override {
            return all_.input_.ConsumeBool() ? 0 : pieces[0].iov_len;
        }
        size_t read(std::span<const iovec> pieces, net::Failure& /*failure*/) override {
            return all_.input_.ConsumeData(pieces[0].iov_base, all_.input_.ConsumeIntegralInRange<size_t>(
                                                                   0, std::min<size_t>(255, pieces[0].iov_len)));
        }
        bool examine(net::Time /*now*/, net::Failure& /*failure*/) override { return false; }

    private:
        Puppets& all_;
        net::Trunk* trunk_ = nullptr;
    };

    FuzzedDataProvider& input_;
    net::Time now_ = net::Time() + std::chrono::hours(1);
    std::vector<link::Call> calls_;
    std::vector<net::Trunk*> trunks_;
};

template <typename Kind>
struct Transfer final : Kind {
    explicit Transfer(size_t size) : bytes(size) { this->buffer = {bytes.data(), size}; }
    void on_finished() noexcept override {}
    Bytes bytes;
};

// Has a large send and two receives open with one peer.
class Rank final : link::Sink, net::Network::Owner {
public:
    Rank(const net::Atlas& atlas, net::Wiring& wiring) : network(atlas, wiring, std::chrono::seconds(1), *this, *this) {
        peer_.address = link::Name{0, 1, 0}.address(ring().key);
        peer_.address.host = 1;
        peer_.state = endpoint::Peer::State::in_touch;
        peer_.stream = std::make_unique<net::Stream>(network, peer_);
        peer_.outlet = peer_.stream.get();
        for (auto& receive : receives_) receiver_.start(receive);
        send_.peer = &peer_;
        sender_.start(send_);
    }

    // Returns whether the peer is still there.
    bool work() {
        sender_.pump();
        network.settle();
        network.flush();
        return !peer_.silenced;
    }

    net::Network network;

private:
    bool deliver(link::Remote& from, const link::FrameHeader& header,
                 std::span<const std::byte> payload) noexcept override {
        try {
            if (!peer_.silenced) receiver_.on_frame(peer_, header, payload);
        } catch (const ProtocolError& error) {
            on_failed(from, error.what());
        }
        return true;
    }
    std::span<std::byte> landing(link::Remote& /*from*/) noexcept override {
        return endpoint::Receiver::landing(peer_);
    }
    link::Remote& identify(const link::Address& /*address*/) noexcept override { return peer_; }
    void on_departed(link::Remote& /*remote*/) noexcept override { peer_.silenced = true; }
    void on_failed(link::Remote& /*remote*/, const std::string& /*reason*/) noexcept override { peer_.silenced = true; }
    void on_contact(const link::Address& /*address*/) override {}
    void on_path_failed(const net::Path& /*path*/) override {}
    void on_path_mended(const net::Path& /*path*/) override {}

    Transfer<endpoint::Send> send_{100'000};
    std::array<Transfer<endpoint::Receive>, 2> receives_{Transfer<endpoint::Receive>(10),
                                                         Transfer<endpoint::Receive>(20'000)};
    endpoint::Peer peer_;
    endpoint::List<endpoint::Operation> finished_;
    endpoint::Sender sender_{finished_};
    endpoint::Receiver receiver_{sender_, finished_};
};

void run(FuzzedDataProvider input) {
    static const Settings settings = load_settings();
    static const net::Atlas of_rank(link::Name{1, 1, 0}.address(ring().key), settings, &ring());
    static const net::Atlas of_relay(link::Name::of_relay(1).address(ring().key), settings, &ring());
    Puppets puppets(input);
    if (input.ConsumeBool()) {
        Rank rank(of_rank, puppets);
        for (int turn = 0; turn < 100 && rank.work() && input.remaining_bytes() != 0; ++turn)
            puppets.act(rank.network.junction());
    } else {
        relay::Forwarder forwarder(of_relay, puppets);
        puppets.dial({.peer = link::Name{0, 1, 0}.address(ring().key), .port = 0});
        for (int turn = 0; turn < 100 && input.remaining_bytes() != 0; ++turn) puppets.act(forwarder.junction());
    }
}

}  // namespace
}  // namespace yuba

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
    yuba::run({data, size});
    return 0;
}

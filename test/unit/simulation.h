#pragma once

#include <deque>
#include <functional>
#include <list>

#include "net/network.h"
#include "relay/forwarder.h"
#include "support.h"

// The real streams and forwarders, on a seeded network that exists only in memory and has its own clock.
namespace yuba::test {

class Simulation;

// Hosts of the shape, with an address on each port.
topology::Fabric cabled(std::string_view shape, topology::BitsPerSecond speed);

struct Cable {
    enum class State { working, without_carrier, silent };

    State state = State::working;
    double speed = 0;  // in bytes a second, each way
    net::Duration delay{};
    std::array<uint64_t, 2> carried{};
    std::array<double, 2> allowance{};
};

// A TCP connection.
struct Conduit {
    struct End {
        class Process* process = nullptr;
        net::Trunk* trunk = nullptr;
        std::deque<std::pair<net::Time, Bytes>> outgoing;
        size_t outgoing_size = 0;
        Bytes incoming;
        net::Time moved_at;
        bool awaits_room = false;
        bool is_closed = false;
        bool is_broken = false;
    };

    [[nodiscard]] bool has_room(const End& end) const;
    // What is on its way is lost.
    void reset();

    Cable* cable;
    size_t way_of_first_end;
    std::array<End, 2> ends;
};

// A rank or a relay.
class Process : public net::Wiring {
public:
    Process(Simulation& simulation, link::Name name);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    virtual ~Process() = default;

    virtual net::Junction& junction() = 0;
    virtual void work() {}

    [[nodiscard]] net::Time now() const override;
    void dial(link::Call call) override;
    void set_ticking(bool on) override { is_ticking = on; }

    Simulation& simulation;
    const link::Name name;
    const net::Atlas atlas;
    bool is_ticking = false;
    bool is_stopped = false;
};

class Relay final : public Process {
public:
    using Process::Process;
    net::Junction& junction() override { return forwarder.junction(); }

    relay::Forwarder forwarder{atlas, *this};
};

// Sends numbered messages, and fails the test unless those of each peer come whole, once and in order.
class Rank final : public Process, link::Sink, net::Network::Owner {
public:
    struct Peer : link::Remote {
        std::unique_ptr<net::Stream> stream;
        std::deque<size_t> unsent;  // sizes of messages
        size_t sent_of_first = 0;
        uint64_t sent = 0;
        uint64_t received = 0;
        size_t received_of_next = 0;
        size_t size_of_next = 0;
        bool has_departed = false;
        std::string failure;
    };

    using Process::Process;
    net::Junction& junction() override { return network_.junction(); }
    void work() override;

    Peer& peer(const link::Address& address);
    Peer& peer(const Rank& other) { return peer(other.atlas.own_address()); }
    void send(const Rank& to, size_t size) { peer(to).unsent.push_back(size); }
    void settle() { network_.settle(); }

    std::vector<link::Trouble> troubles;  // of paths that failed
    size_t paths_mended = 0;
    uint8_t frame_flags = 0;

private:
    void write_to(Peer& peer);

    bool deliver(link::Remote& from, const link::FrameHeader& header,
                 std::span<const std::byte> payload) noexcept override;
    std::span<std::byte> landing(link::Remote& /*from*/) noexcept override { return landing_; }
    link::Remote& identify(const link::Address& address) noexcept override { return peer(address); }
    void on_departed(link::Remote& remote) noexcept override { static_cast<Peer&>(remote).has_departed = true; }
    void on_failed(link::Remote& remote, const std::string& reason) noexcept override {
        static_cast<Peer&>(remote).failure = reason;
    }
    void on_contact(const link::Address& address) override;
    void on_path_failed(const net::Path& path) override { troubles.push_back(path.failure.trouble); }
    void on_path_mended(const net::Path& /*path*/) override { ++paths_mended; }

    Bytes landing_ = Bytes(40'000);
    net::Network network_{atlas, *this, std::chrono::seconds(6), *this, *this};
    std::map<link::Token, Peer> peers_;
};

class Simulation {
public:
    // One rank and one relay on each host. The management network starts out silent.
    Simulation(const topology::Fabric& fabric, uint64_t seed);
    ~Simulation();

    // Returns how long it took. Throws if it takes over a minute.
    net::Duration run_until(const std::function<bool()>& holds);
    void run_for(net::Duration time);
    // Until all that was sent has come.
    net::Duration run_dry();

    Cable& cable(topology::NodeId one, topology::NodeId other);
    Cable& cable_at(topology::Port port);
    void start_relay(topology::NodeId node);
    void dial(Process& caller, link::Call call);

    Random random;
    const Settings settings = settings_with();
    job::Job job;
    net::Time now = net::Time() + std::chrono::hours(1);
    std::map<topology::Port, Cable> cables;
    Cable management{.state = Cable::State::silent, .speed = 1e7};
    std::list<Conduit> conduits;
    std::function<void(Conduit&)> after_write;
    std::vector<std::unique_ptr<Relay>> relays;  // resetting one of these two kills its process
    std::vector<std::unique_ptr<Rank>> ranks;

private:
    struct Ringing {
        link::Name caller;
        link::Call call;
        net::Time since;
    };

    void step();
    [[nodiscard]] Process* find(link::Name name) const;
    bool put_through(const Ringing& ringing);
    void carry(Conduit& conduit, size_t from) const;

    uint64_t steps_ = 0;
    std::list<Ringing> ringing_;
};

}  // namespace yuba::test

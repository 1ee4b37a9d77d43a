#include "simulation.h"

#include <fmt/core.h>

#include "link/sockets.h"

namespace yuba::test {
namespace {

using namespace std::chrono_literals;
using link::Trouble;

constexpr std::chrono::microseconds time_step = 250us;
constexpr size_t socket_buffer = 64 * 1024;
constexpr size_t max_segment = 8 * 1024;
constexpr uint16_t rank_port = 5000;

// Message `number` has these bytes at `offset`.
std::span<const std::byte> content(uint64_t number, size_t offset, size_t size) {
    constexpr size_t period = 100'003;
    static const Bytes twice = [] {
        const Bytes once = Random(7).bytes(period);
        Bytes bytes(period + net::max_frame_payload);
        for (size_t index = 0; index < bytes.size(); ++index) bytes[index] = once[index % period];
        return bytes;
    }();
    return std::span(twice).subspan((number * 977 + offset) % period, std::min(size, net::max_frame_payload));
}

class SimulatedPipe final : public net::Pipe {
public:
    SimulatedPipe(Simulation& simulation, Conduit& conduit, size_t end)
        : simulation_(simulation), conduit_(conduit), end_(conduit.ends[end]) {}
    ~SimulatedPipe() override {
        end_.trunk = nullptr;
        end_.is_closed = true;
    }

    void attach(net::Trunk& trunk) override { end_.trunk = &trunk; }
    void await_room(bool wanted) override { end_.awaits_room = wanted; }

    size_t write(std::span<const iovec> pieces) override {
        if (end_.is_broken) return 0;
        if (end_.outgoing.empty()) end_.moved_at = simulation_.now;
        const size_t before = end_.outgoing_size;
        for (const iovec& piece : pieces) {
            std::span rest(static_cast<const std::byte*>(piece.iov_base), piece.iov_len);
            while (!rest.empty() && conduit_.has_room(end_)) {
                const auto segment = rest.first(std::min(rest.size(), 1 + simulation_.random.below(max_segment)));
                end_.outgoing.emplace_back(simulation_.now + conduit_.cable->delay,
                                           Bytes(segment.begin(), segment.end()));
                end_.outgoing_size += segment.size();
                rest = rest.subspan(segment.size());
            }
        }
        const size_t written = end_.outgoing_size - before;
        if (simulation_.after_write) simulation_.after_write(conduit_);
        return written;
    }

    size_t read(std::span<const iovec> pieces, net::Failure& failure) override {
        if (end_.incoming.empty() && end_.is_broken) failure = {Trouble::broken, "it hung up"};
        size_t size = 0;
        for (const iovec& piece : pieces) {
            const size_t part = std::min(piece.iov_len, end_.incoming.size() - size);
            std::copy_n(end_.incoming.data() + size, part, static_cast<std::byte*>(piece.iov_base));
            size += part;
        }
        end_.incoming.erase(end_.incoming.begin(), end_.incoming.begin() + static_cast<ptrdiff_t>(size));
        return size;
    }

    bool examine(net::Time now, net::Failure& failure) override {
        const Cable::State state = conduit_.cable->state;
        if (end_.outgoing.empty()) return false;
        if (state == Cable::State::without_carrier) failure = {Trouble::no_carrier, "it has no carrier"};
        if (state == Cable::State::silent && now - end_.moved_at >= link::patience_with_wire) {
            failure = {Trouble::silence, "it went silent"};
        }
        if (failure) end_.outgoing.clear();
        return true;
    }

private:
    Simulation& simulation_;
    Conduit& conduit_;
    Conduit::End& end_;
};

link::Address full_address(link::Name name, const job::Key& key) {
    link::Address address = name.address(key);
    address.host = name.node + 1;
    return address;
}

}  // namespace

topology::Fabric cabled(std::string_view shape, topology::BitsPerSecond speed) {
    const topology::Fabric bare = topology::Fabric::from_shape(shape);
    topology::FabricBuilder builder(bare.shape());
    for (topology::NodeId node = 0; node < bare.size(); ++node) builder.add_host(fmt::format("h{}", node));
    const auto end_at = [&](topology::Port port) {
        return topology::FabricBuilder::End{
            port.node, {.address = fmt::format("10.{}.{}.1", port.node, port.number), .speed = speed}};
    };
    for (topology::NodeId node = 0; node < bare.size(); ++node) {
        for (topology::Port port{node, 0}; port.number < bare.port_count(node); ++port.number) {
            const topology::Link link = bare.link(port);
            if (link.is_cable() && port < link.peer) builder.add_cable(end_at(port), end_at(link.peer));
        }
    }
    return std::move(builder).build();
}

bool Conduit::has_room(const End& end) const {
    const double on_cable = cable->speed * std::chrono::duration<double>(cable->delay).count();
    return end.outgoing_size < socket_buffer + static_cast<size_t>(on_cable);
}

void Conduit::reset() {
    for (End& end : ends) {
        end.is_broken = true;
        end.outgoing.clear();
    }
}

Process::Process(Simulation& simulation, link::Name name)
    : simulation(simulation),
      name(name),
      atlas(full_address(name, simulation.job.key), simulation.settings, &simulation.job) {}

net::Time Process::now() const { return simulation.now; }

void Process::dial(link::Call call) { simulation.dial(*this, std::move(call)); }

Rank::Peer& Rank::peer(const link::Address& address) {
    Peer& peer = peers_[address.token];
    if (peer.address.host == 0) peer.address = address;
    return peer;
}

void Rank::on_contact(const link::Address& address) {
    Peer& caller = peer(address);
    if (!caller.has_departed && caller.failure.empty()) caller.stream = std::make_unique<net::Stream>(network_, caller);
}

void Rank::work() {
    for (auto& [token, peer] : peers_) {
        if (peer.has_departed || !peer.failure.empty()) peer.stream.reset();
        if (!peer.stream && !peer.unsent.empty()) on_contact(peer.address);
        if (peer.stream) write_to(peer);
    }
    network_.end_bursts();
    network_.flush();
}

void Rank::write_to(Peer& peer) {
    while (!peer.unsent.empty()) {
        const size_t size = peer.unsent.front();
        const auto rest = content(peer.sent, peer.sent_of_first, size - peer.sent_of_first);
        link::FrameHeader header{.key = peer.sent, .kind = link::FrameKind::message, .length = size};
        if (peer.sent_of_first != 0) header = {};
        header.flags = frame_flags;
        const size_t written = peer.stream->write(header, link::Buffer::at(rest.data(), rest.size()),
                                                  peer.sent % 2 == 0 ? link::Hold::lend : link::Hold::copy);
        if (written == link::Outlet::no_room) return;
        if ((peer.sent_of_first += written) < size) continue;
        peer.sent_of_first = 0;
        peer.unsent.pop_front();
        if (peer.sent++ % 3 == 0) peer.stream->request_acknowledgement();
    }
}

bool Rank::deliver(link::Remote& from, const link::FrameHeader& header, std::span<const std::byte> payload) noexcept {
    auto& peer = static_cast<Peer&>(from);
    EXPECT_EQ(header.kind == link::FrameKind::message, peer.received_of_next == 0);
    if (header.kind == link::FrameKind::message) {
        EXPECT_EQ(header.key, peer.received);
        peer.size_of_next = header.length;
    }
    const auto expected = content(peer.received, peer.received_of_next, payload.size());
    EXPECT_TRUE(payload.empty() || std::memcmp(payload.data(), expected.data(), payload.size()) == 0);
    if ((peer.received_of_next += payload.size()) == peer.size_of_next) {
        peer.received_of_next = 0;
        ++peer.received;
    }
    return true;
}

Simulation::Simulation(const topology::Fabric& fabric, uint64_t seed) : random(seed) {
    job.key[0] = static_cast<unsigned char>(seed);
    job.fabric = fabric;
    for (topology::NodeId node = 0; node < fabric.size(); ++node) job.relays.push_back(node);
    relays.resize(fabric.size());
    for (const topology::NodeId node : job.relays) {
        start_relay(node);
        ranks.push_back(std::make_unique<Rank>(*this, link::Name{static_cast<uint16_t>(node), rank_port, 1}));
        for (topology::Port port{node, 0}; port.number < fabric.port_count(node); ++port.number) {
            cable_at(port).speed = static_cast<double>(fabric.speed(port)) / 8;
        }
    }
}

Simulation::~Simulation() = default;

void Simulation::start_relay(topology::NodeId node) {
    relays[node] = std::make_unique<Relay>(*this, link::Name::of_relay(node));
}

Cable& Simulation::cable(topology::NodeId one, topology::NodeId other) {
    return cable_at(job.fabric->cables_between(one, other).at(0));
}

Cable& Simulation::cable_at(topology::Port port) { return cables[std::min(port, job.fabric->link(port).peer)]; }

Process* Simulation::find(link::Name name) const {
    return name.is_relay() ? static_cast<Process*>(relays[name.node].get()) : ranks[name.node].get();
}

void Simulation::dial(Process& caller, link::Call call) { ringing_.push_back({caller.name, std::move(call), now}); }

// Returns whether the call is over.
bool Simulation::put_through(const Ringing& ringing) {
    const link::Call& call = ringing.call;
    Process* caller = find(ringing.caller);
    if (caller == nullptr || caller->is_stopped || random.one_in(2)) return caller == nullptr;
    Process* called = find(link::Name::of(call.peer.token, job.key).value());
    Cable& cable = call.wire ? cable_at({caller->name.node, static_cast<topology::PortNumber>(call.port)}) : management;
    const auto fail = [&](Trouble trouble) {
        caller->junction().take_up(
            {.peer = call.peer, .trouble = trouble, .failure = "tried in vain", .port = call.port, .dialled = true},
            nullptr);
        return true;
    };
    if (cable.state == Cable::State::without_carrier) return fail(Trouble::no_carrier);
    if (cable.state == Cable::State::silent) {
        return now - ringing.since >= (call.wire ? link::patience_with_wire : link::patience(settings)) &&
               fail(Trouble::silence);
    }
    if (called == nullptr) return fail(Trouble::refusal);
    if (called->is_stopped) return false;

    Conduit& conduit = conduits.emplace_back(Conduit{&cable, caller->name.node < called->name.node ? 0U : 1U, {}});
    conduit.ends[0].process = caller;
    conduit.ends[1].process = called;
    const link::PortId far_port = call.wire ? call.wire->far_port : link::any_port;
    called->junction().take_up({.peer = caller->atlas.own_address(), .generation = call.generation, .port = far_port},
                               std::make_unique<SimulatedPipe>(*this, conduit, 1));
    caller->junction().take_up(
        {.peer = called->atlas.own_address(), .generation = call.generation, .port = call.port, .dialled = true},
        std::make_unique<SimulatedPipe>(*this, conduit, 0));
    return true;
}

void Simulation::carry(Conduit& conduit, size_t from) const {
    Conduit::End& sender = conduit.ends[from];
    Conduit::End& receiver = conduit.ends[1 - from];
    Cable& cable = *conduit.cable;
    const size_t way = from ^ conduit.way_of_first_end;
    if (cable.state != Cable::State::working) return;
    sender.moved_at = now;
    if (receiver.is_closed) sender.outgoing.clear();
    for (; !sender.outgoing.empty() && sender.outgoing.front().first <= now && cable.allowance[way] > 0 &&
           receiver.incoming.size() < socket_buffer;
         sender.outgoing.pop_front()) {
        const Bytes& segment = sender.outgoing.front().second;
        receiver.incoming.insert(receiver.incoming.end(), segment.begin(), segment.end());
        sender.outgoing_size -= segment.size();
        cable.carried[way] += segment.size();
        cable.allowance[way] -= static_cast<double>(segment.size());
    }
    if (sender.is_closed && sender.outgoing.empty()) receiver.is_broken = true;
}

void Simulation::step() {
    now += time_step;
    ++steps_;
    const auto refill = [](Cable& cable) {
        for (double& allowance : cable.allowance) {
            allowance = std::min(allowance, 0.0) + cable.speed * std::chrono::duration<double>(time_step).count();
        }
    };
    refill(management);
    for (auto& [port, cable] : cables) refill(cable);
    ringing_.remove_if([this](const Ringing& ringing) { return put_through(ringing); });

    // Connections take turns at being first on their cable.
    for (auto conduit = conduits.begin(); conduit != conduits.end();) {
        const auto current = conduit++;
        if (!current->ends[0].outgoing.empty() || !current->ends[1].outgoing.empty()) {
            if (random.one_in(2)) conduits.splice(conduits.begin(), conduits, current);
        }
    }
    for (Conduit& conduit : conduits) {
        for (const size_t from : {0, 1}) carry(conduit, from);
        for (Conduit::End& end : conduit.ends) {
            if (end.trunk == nullptr || end.process->is_stopped) continue;
            if (end.awaits_room && conduit.has_room(end)) end.trunk->drain();
            if (!end.incoming.empty() || end.is_broken) end.trunk->read();
        }
    }
    conduits.remove_if([](const Conduit& conduit) { return conduit.ends[0].is_closed && conduit.ends[1].is_closed; });

    for (const topology::NodeId node : job.relays) {
        for (Process* process : std::array<Process*, 2>{relays[node].get(), ranks[node].get()}) {
            if (process == nullptr || process->is_stopped) continue;
            if (process->is_ticking && (steps_ + node) % (net::Wiring::tick / time_step) == 0)
                process->junction().tick();
            if (process == ranks[node].get() && (steps_ + node) % (100ms / time_step) == 0) ranks[node]->settle();
            process->work();
        }
    }
}

net::Duration Simulation::run_until(const std::function<bool()>& holds) {
    const net::Time start = now;
    for (; !holds(); step()) {
        if (now - start > 1min) throw Error("the simulation hangs");
    }
    return now - start;
}

void Simulation::run_for(net::Duration time) {
    run_until([this, end = now + time] { return now >= end; });
}

net::Duration Simulation::run_dry() {
    return run_until([this] {
        for (const auto& sender : ranks) {
            for (const auto& receiver : ranks) {
                if (!sender || !receiver || sender->is_stopped || receiver->is_stopped) continue;
                const Rank::Peer& peer = sender->peer(*receiver);
                if (!peer.failure.empty()) throw Error("a peer was lost: {}", peer.failure);
                if (!peer.unsent.empty() || receiver->peer(*sender).received != peer.sent) return false;
            }
        }
        return true;
    });
}

}  // namespace yuba::test

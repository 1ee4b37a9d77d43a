#include "endpoint/endpoint.h"

#include "base/error.h"
#include "endpoint/engine.h"
#include "host/idle.h"

namespace yuba::endpoint {
namespace {

using Visit = host::Ownership::Visit;

// If the call that started the operation also finished it, the caller hears so at once instead of by callback.
bool take_if_finished(List<Operation>& finished, Operation& operation) {
    if (finished.empty() || &finished.back() != &operation) return false;
    finished.pop_back();
    return true;
}

}  // namespace

Endpoint::Endpoint(const Settings& settings, Threading threading)
    : engine_(std::make_unique<Engine>(settings, threading)) {}

Endpoint::~Endpoint() = default;

const link::Address& Endpoint::address() const { return engine_->directory.address(); }

const Settings& Endpoint::settings() const { return engine_->settings; }

Peer& Endpoint::peer(const link::Address& address, const std::string& name) {
    const Visit visit(engine_->ownership);
    Peer& peer = engine_->directory.find_or_add(address);
    if (!name.empty()) peer.name = name;
    return peer;
}

bool Endpoint::is_local(const Peer& peer) { return peer.local; }

[[gnu::flatten]] bool Endpoint::try_send(Peer& peer, const Envelope& envelope, std::span<const std::byte> bytes) {
    Engine& engine = *engine_;
    const Visit visit(engine.ownership);
    if (!engine.sender.try_send(peer, envelope, bytes)) return false;
    engine.dispatch(peer);
    return true;
}

bool Endpoint::send(Send& send) {
    if (send.buffer.size > max_message_size) throw Error("a message may have at most {} bytes", max_message_size);
    Engine& engine = *engine_;
    const Visit visit(engine.ownership);
    Peer& peer = *send.peer;
    // A rank that only sends has had no reason to look for the credit that came back.
    if (Sender::lacks_credit(peer, send.buffer.size)) engine.poll();
    if (peer.state != Peer::State::in_touch && !engine.reach(peer)) {
        send.status = Status::peer_lost;
        return true;
    }
    engine.sender.start(send);
    // A thread that sleeps does not yet listen for the room that this one waits for.
    if (peer.out.backlogged) engine.dormitory.rouse();
    engine.dispatch(peer);
    // Finishing a gathered send in `progress` has its caller flush it, should nothing else follow.
    return !engine.directory.network().is_gathering() && take_if_finished(engine.finished, send);
}

[[gnu::flatten]] bool Endpoint::receive(Receive& receive) {
    Engine& engine = *engine_;
    const Visit visit(engine.ownership);
    if (engine.receiver.start(receive)) {
        engine.expect(receive);
        Peer* source = receive.pattern.source;
        if (source == nullptr || source->state == Peer::State::in_touch) [[likely]]
            return false;
        engine.directory.await(*source);
        if (!source->is_gone()) return false;
        engine.receiver.withdraw(receive, Status::peer_lost);
    }
    // A divisible receive must not overtake its parts.
    return engine.conclude(receive, !receive.is_divisible && take_if_finished(engine.finished, receive));
}

bool Endpoint::receive(Message& claimed, Receive& receive) {
    const Visit visit(engine_->ownership);
    engine_->receiver.receive(claimed, receive);
    return engine_->conclude(receive, take_if_finished(engine_->finished, receive));
}

std::optional<Arrival> Endpoint::probe(const Pattern& pattern) {
    const Visit visit(engine_->ownership);
    const Message* message = engine_->look_for(pattern);
    return message == nullptr ? std::nullopt : std::optional(message->arrival);
}

std::optional<Claim> Endpoint::claim(const Pattern& pattern) {
    const Visit visit(engine_->ownership);
    Message* message = engine_->look_for(pattern);
    if (message == nullptr) return std::nullopt;
    engine_->receiver.claim(*message);
    return Claim{message, message->arrival};
}

bool Endpoint::is_lost(const Peer& peer) {
    const Visit visit(engine_->ownership);
    auto& asked = const_cast<Peer&>(peer);
    engine_->directory.await(asked);
    if (peer.is_gone()) Engine::report_loss(asked);
    return peer.is_gone();
}

void Endpoint::cancel(Receive& receive) {
    const Visit visit(engine_->ownership);
    engine_->receiver.withdraw(receive, Status::cancelled);
    engine_->dormitory.rouse();
}

bool Endpoint::expose(uint64_t key, const Region& region) {
    const Visit visit(engine_->ownership);
    engine_->call_assistant();
    return engine_->memory.expose(key, region);
}

void Endpoint::conceal(uint64_t key, uint64_t address) {
    const Visit visit(engine_->ownership);
    engine_->memory.conceal(key, address);
}

bool Endpoint::try_access(Peer& peer, const Intent& intent, std::span<const std::byte> bytes) {
    Engine& engine = *engine_;
    const Visit visit(engine.ownership);
    if (!engine.memory.try_start(peer, intent, bytes)) return false;
    engine.dispatch_access(peer);
    return true;
}

bool Endpoint::access(Access& access) {
    Engine& engine = *engine_;
    const Visit visit(engine.ownership);
    Peer& peer = *access.peer;
    Requester::prepare(access);
    if (peer.state != Peer::State::in_touch && !engine.reach(peer)) {
        access.status = Status::peer_lost;
        return true;
    }
    engine.memory.start(access);
    engine.dispatch_access(peer);
    return !engine.directory.network().is_gathering() && take_if_finished(engine.finished, access);
}

void Endpoint::attach(Errand& errand) {
    const Visit visit(engine_->ownership);
    engine_->errands.attach(errand);
    if (errand.idle_period().count() != 0) engine_->look_in_every(errand.idle_period());
}

void Endpoint::detach(Errand& errand) {
    const Visit visit(engine_->ownership);
    engine_->errands.detach(errand);
}

void Endpoint::rouse_sleepers() { engine_->dormitory.rouse(); }

void Endpoint::note_errand() {
    const Visit visit(engine_->ownership);
    engine_->call_assistant();
}

[[gnu::flatten]] bool Endpoint::progress() {
    Engine& engine = *engine_;
    if (engine.ownership.is_awaited()) [[unlikely]]
        return false;
    List<Operation> finished;
    {
        const Visit visit(engine.ownership);
        const bool moved = engine.poll();
        if (engine.finished.empty()) return moved;
        finished.splice(finished.end(), engine.finished);
    }
    announce(finished);
    engine.dormitory.rouse();
    return true;
}

void Endpoint::close() {
    using Clock = std::chrono::steady_clock;
    Engine& engine = *engine_;
    List<Operation> finished;
    {
        const Visit visit(engine.ownership);
        engine.begin_closing();
        auto deadline = Clock::now() + engine.settings.peer_timeout;
        do {
            const bool moved = engine.poll();
            if (moved) deadline = Clock::now() + engine.settings.peer_timeout;
            host::note_poll(moved);
        } while (!engine.continue_closing() && Clock::now() < deadline);
        engine.finish_closing();
        finished.splice(finished.end(), engine.finished);
    }
    announce(finished);
}

}  // namespace yuba::endpoint

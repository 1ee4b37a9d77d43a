#include "endpoint/engine.h"

#include "base/log.h"

namespace yuba::endpoint {
namespace {

// An acknowledgement waits so many polls for a reply to ride on. MPICH polls once more before it replies.
constexpr int polls_until_reply = 3;
// The assistant lets go after this many busy polls, so that the loop's other tasks have their turn.
constexpr int max_assisted_polls = 64;

Peer& as_peer(link::Remote& remote) { return static_cast<Peer&>(remote); }

}  // namespace

Endpoint::Engine::Engine(Settings settings, Threading threading)
    : settings(std::move(settings)),
      ownership(threading == Threading::concurrent),
      directory(this->settings, loop, *this, *this),
      assistant_(loop, ownership, directory.wiring().descriptor(), directory.inbox().bells(),
                 [this] { return assist(); }) {
    loop.start();
}

Endpoint::Engine::~Engine() { loop.stop(); }

bool Endpoint::Engine::poll_links(bool (net::SocketWiring::*poll_network)()) {
    net::Network& network = directory.network();
    bool moved = false;
    if (network.is_in_use()) {
        network.flush_frames();
        network.end_bursts();
        moved = (directory.wiring().*poll_network)();
    }
    moved |= sender.pump();
    moved |= memory.pump();
    const bool may_get_reply = network.may_await_reply() && !finished.empty() && polls_for_reply_ == 0;
    polls_for_reply_ = may_get_reply ? polls_until_reply : std::max(polls_for_reply_ - 1, 0);
    polls_for_reply_ != 0 && network.may_await_reply() ? network.flush_frames() : network.flush();
    while (directory.needs_tending()) {
        directory.tend();
        sender.pump();
        memory.pump();
        network.flush();
        moved = true;
    }
    return moved;
}

bool Endpoint::Engine::poll_all_links() {
    // Even without a connection, the timer must be read.
    const bool moved =
        directory.network().is_in_use() ? poll_links(&net::SocketWiring::poll_all) : directory.wiring().poll_all();
    if (moved) dormitory.rouse();
    return moved;
}

bool Endpoint::Engine::retire() {
    review_if_due();
    if (poll() || !finished.empty()) return false;
    directory.network().flush();
    assistant_.stand_down();
    return true;
}

bool Endpoint::Engine::reach(Peer& peer) {
    directory.connect(peer);
    if (peer.is_gone()) report_loss(peer);
    return !peer.is_gone();
}

void Endpoint::Engine::dispatch_slowly(Peer& peer) {
    alert_if_needed();
    if (peer.stream && directory.network().flush_or_gather(*peer.stream)) return assistant_.hurry();
    // A stream that is merely written to needs no more than the watch that the assistant may already keep.
    if (sender.has_unattended_work() || sender.has_backlog() || directory.needs_tending()) call_assistant();
}

void Endpoint::Engine::review_if_due() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_review_) return;
    next_review_ = now + Directory::review_period;
    directory.review();
    // Should this undo a call for tending, the poll that we are part of tends next.
    if (!directory.network().is_in_use() && !needs_ticks()) assistant_.stand_down();
}

void Endpoint::Engine::look_in_every(std::chrono::milliseconds period) {
    loop.run_after(period, [this, period] {
        is_looking_in_ = true;
        assistant_.look_in();
        is_looking_in_ = false;
        look_in_every(period);
    });
}

Assistant::Need Endpoint::Engine::assist() {
    bool moved = !closed_;
    for (int polls = 0; moved && polls < max_assisted_polls && (polls == 0 || !ownership.is_awaited()); ++polls) {
        moved = (needs_ticks() || is_looking_in_) && directory.inbox().poll();
        moved |= poll_links(&net::SocketWiring::poll_all);
        directory.network().flush();
        moved |= errands.run(finished);
        if (moved) dormitory.rouse();
    }
    if (closed_) return {};
    if (needs_ticks()) review_if_due();
    alert_if_needed();
    return {.ticks = moved || needs_ticks() || directory.needs_tending(),
            .network = directory.network().is_in_use(),
            .inbox = needs_ticks()};
}

bool Endpoint::Engine::deliver(link::Remote& from, const link::FrameHeader& header,
                               std::span<const std::byte> payload) noexcept {
    Peer& peer = as_peer(from);
    if (peer.state != Peer::State::in_touch || peer.silenced) [[unlikely]] {
        if (peer.is_gone() || peer.silenced) return true;
        // Its frame has outrun our end of the handshake, which may yet fail.
        directory.connect(peer);
    }
    // Whoever waits for just this message often answers it, and the answer's slot can be on its way meanwhile.
    if (peer.writer && receiver.receive_count() == 1 && finished.empty()) peer.writer->prepare_for_reply();
    try {
        if (RemoteMemory::claims(peer, header.kind)) [[unlikely]] {
            memory.on_frame(peer, header, payload);
            return true;
        }
        receiver.on_frame(peer, header, payload);
    } catch (const std::exception& error) {
        on_failed(peer, error.what());
    }
    // Once the caller has all that it posted for, further messages are better left where they are: it may be about to
    // post for them, which saves a copy.
    return finished.empty() || receiver.receive_count() != 0;
}

std::span<std::byte> Endpoint::Engine::landing(link::Remote& from) noexcept {
    Peer& peer = as_peer(from);
    return RemoteMemory::is_amid_frame(peer) ? RemoteMemory::landing(peer) : Receiver::landing(peer);
}

link::Remote& Endpoint::Engine::identify(const link::Address& address) noexcept {
    return directory.find_or_add(address);
}

void Endpoint::Engine::on_departed(link::Remote& remote) noexcept {
    directory.schedule_parting(as_peer(remote), Peer::State::departed, {});
}

void Endpoint::Engine::on_failed(link::Remote& remote, const std::string& reason) noexcept {
    as_peer(remote).silenced = true;
    directory.schedule_parting(as_peer(remote), Peer::State::lost, reason);
}

void Endpoint::Engine::on_news() {
    assistant_.alert();
    assistant_.step_in();
    dormitory.rouse();
}

void Endpoint::Engine::on_gone(Peer& peer, bool unfinished) {
    unfinished |= sender.abandon(peer, Status::peer_lost);
    unfinished |= memory.abandon(peer, Status::peer_lost);
    unfinished |= receiver.abandon_transfers(peer, Status::peer_lost);
    if (peer.state == Peer::State::lost) {
        // A receive from anyone may have been waiting for this one. But one that never answered may have closed
        // properly long ago.
        const auto may_await_it = [&](const Receive& receive) {
            return receive.pattern.source == &peer || (receive.pattern.source == nullptr && peer.has_answered);
        };
        unfinished |= receiver.withdraw_if(may_await_it, Status::peer_lost);
    }
    if (unfinished) report_loss(peer);
}

void Endpoint::Engine::on_long_gone(Peer& peer) {
    const auto awaits_it = [&](const Receive& receive) { return receive.pattern.source == &peer; };
    if (receiver.withdraw_if(awaits_it, Status::peer_lost)) report_loss(peer);
}

void Endpoint::Engine::report_loss(Peer& peer) {
    if (!peer.trouble.empty()) log("lost {}: {}", peer.name, std::exchange(peer.trouble, {}));
}

void Endpoint::Engine::begin_closing() {
    receiver.withdraw_if([](const Receive& /*receive*/) { return true; }, Status::cancelled);
    directory.for_each([this](Peer& peer) { receiver.abandon_transfers(peer, Status::cancelled); });
    receiver.decline_messages();
}

bool Endpoint::Engine::continue_closing() {
    bool settled = !sender.has_open_sends() && !sender.has_backlog() && memory.is_idle();
    bool parted = true;
    directory.for_each([&](Peer& peer) {
        if (!peer.stream || !peer.stream->has_unacknowledged_frames()) return;
        peer.stream->request_acknowledgement();
        settled = false;
    });
    if (!settled) return false;
    directory.for_each([&](Peer& peer) {
        if (!peer.stream || !peer.stream->has_answered()) return;
        peer.stream->say_goodbye();
        parted = false;
    });
    return parted;
}

void Endpoint::Engine::finish_closing() {
    closed_ = true;
    directory.for_each([this](Peer& peer) {
        const bool unacknowledged = peer.stream && peer.stream->has_unacknowledged_frames();
        const bool had_accesses = memory.abandon(peer, Status::cancelled);
        if (sender.abandon(peer, Status::cancelled) || had_accesses || unacknowledged) {
            log("closed before {} had taken all that it was sent", peer.name);
        }
    });
    directory.mark_closed();
    job::submit(directory.network().junction().statistics());
    if (settings.verbose) log("{}", describe_counters());
}

}  // namespace yuba::endpoint

#include "endpoint/directory.h"

#include "base/log.h"

namespace yuba::endpoint {
namespace {

using State = Peer::State;

constexpr unsigned reviews_to_wait = 10;

}  // namespace

Directory::Directory(const Settings& settings, host::EventLoop& loop, link::Sink& sink, Observer& observer)
    : settings_(settings),
      observer_(observer),
      segment_(host::Segment::create("yuba-inbox", sizeof(shm::Layout))),
      inbox_(segment_->body<shm::Layout>(), sink),
      switchboard_(loop, settings, *segment_, link::Reach::any_host,
                   [this](link::Connection connection) { post(std::move(connection)); }),
      network_(address(), sink) {}

Peer& Directory::find_or_add(const link::Address& address) {
    const auto [place, is_new] = peers_.try_emplace(address.id());
    Peer& peer = place->second;
    if (is_new) {
        peer.address = address;
        peer.name = address.describe();
        peer.local = address.host == this->address().host;
        peer.eager_limit = peer.local ? settings_.local_eager_limit : settings_.remote_eager_limit;
    }
    return peer;
}

void Directory::connect(Peer& peer) {
    if (peer.state >= State::in_touch) return;
    peer.state = State::in_touch;
    if (peer.address.token == address().token) return open_writer(peer, *segment_);
    if (!peer.local) open_stream(peer);
    dial(peer);
}

void Directory::await(Peer& peer) {
    if (peer.state != State::untouched) return;
    peer.state = State::awaited;
    awaited_.push_back(&peer);
}

void Directory::reconnect(Peer& peer, const std::string& reason) {
    if (settings_.verbose) log("the connection to {} broke: {}", peer.name, reason);
    peer.trouble = fmt::format("the connection broke ({}); ", reason);
    dial(peer);
}

void Directory::dial(Peer& peer) {
    if (std::exchange(peer.dialling, true)) return;
    switchboard_.dial(peer.address, peer.stream ? peer.stream->next_generation() : 1);
}

void Directory::open_stream(Peer& peer) {
    peer.stream = std::make_unique<net::Stream>(network_, peer);
    peer.outlet = peer.stream.get();
}

void Directory::open_writer(Peer& peer, const host::Segment& segment) {
    peer.writer = std::make_unique<shm::Writer>(segment.body<shm::Layout>(), address());
    peer.outlet = peer.writer.get();
    neighbours_.push_back(&peer);
}

void Directory::post(link::Connection connection) {
    {
        const std::scoped_lock lock(mailbox_mutex_);
        mailbox_.push_back(std::move(connection));
        needs_tending_ = true;
    }
    observer_.on_news();
}

void Directory::schedule_parting(Peer& peer, State state, const std::string& reason) {
    partings_.push_back({&peer, state, reason});
    needs_tending_ = true;
}

void Directory::tend() {
    std::vector<link::Connection> connections;
    {
        const std::scoped_lock lock(mailbox_mutex_);
        connections.swap(mailbox_);
        needs_tending_ = false;
    }
    for (link::Connection& connection : connections) take_up(std::move(connection));
    for (const Parting& parting : std::exchange(partings_, {})) part(parting);
}

void Directory::take_up(link::Connection connection) {
    Peer& peer = find_or_add(connection.peer);
    if (connection.dialled) peer.dialling = false;
    if (peer.is_gone()) {
        // Otherwise it would call for ever.
        if (connection.socket) net::Stream::turn_away(connection.socket);
        return;
    }
    if (!connection.failure.empty()) {
        // It may have reached us meanwhile.
        if (peer.writer || (peer.stream && peer.stream->is_connected())) return;
        if (peer.local) inbox_.drain(peer);
        return schedule_parting(peer, State::lost, peer.trouble + connection.failure);
    }
    peer.state = State::in_touch;
    peer.has_answered = true;
    peer.trouble.clear();
    if (settings_.verbose) log("connected to {} by {}", peer.name, connection.segment ? "shared memory" : "TCP");
    if (connection.segment && !peer.writer) {
        peer.segment = std::move(connection.segment);
        open_writer(peer, *peer.segment);
    } else if (connection.socket) {
        if (!peer.stream) open_stream(peer);
        peer.stream->adopt(std::move(connection));
    }
}

void Directory::review() {
    for (Peer* peer : neighbours_) review_neighbour(*peer);
    network_.settle();

    std::erase_if(awaited_, [this](Peer* peer) {
        if (++peer->reviews_waited < reviews_to_wait) return false;
        peer->reviews_waited = 0;
        connect(*peer);
        if (peer->state == State::departed) observer_.on_long_gone(*peer);
        return true;
    });
}

void Directory::review_neighbour(Peer& peer) {
    peer.writer->review_lane();
    const auto creator = peer.segment ? peer.segment->creator() : host::Segment::Creator::present;
    if (creator == host::Segment::Creator::present) return;
    if (inbox_.drain(peer)) {
        const bool closed = creator == host::Segment::Creator::closed;
        return schedule_parting(peer, closed ? State::departed : State::lost, closed ? "" : "its process has ended");
    }
    // A sender that died between reserving a slot and filling it has shut the common ring for all.
    if (++peer.reviews_waited * review_period < settings_.peer_timeout / 2 || !inbox_.is_still_blocked()) return;
    for (Peer* neighbour : neighbours_) {
        schedule_parting(*neighbour, State::lost,
                         fmt::format("{} ended in the middle of a write to shared memory", peer.name));
    }
}

void Directory::part(const Parting& parting) {
    Peer& peer = *parting.peer;
    if (peer.is_gone()) return;
    const bool unfinished = parting.state == State::lost && peer.stream && peer.stream->has_unacknowledged_frames();
    peer.state = parting.state;
    peer.trouble = parting.state == State::departed ? "it has closed its endpoint" : parting.reason;
    peer.outlet = nullptr;
    peer.stream.reset();
    peer.writer.reset();
    peer.segment.reset();
    std::erase(neighbours_, &peer);
    if (peer.state == State::departed) {
        peer.reviews_waited = 0;
        awaited_.push_back(&peer);
    }
    observer_.on_gone(peer, unfinished);
}

}  // namespace yuba::endpoint

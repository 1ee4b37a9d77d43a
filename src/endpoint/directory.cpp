#include "endpoint/directory.h"

#include "base/log.h"
#include "link/sockets.h"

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
      switchboard_(
          loop, settings, *segment_, link::Reach::any_host,
          [this](link::Connection connection) { post(std::move(connection)); }, job::current()),
      atlas_(address(), settings, job::current()),
      wiring_(settings, atlas_, switchboard_),
      network_(atlas_, wiring_, link::patience(settings), sink, *this) {
    wiring_.serve(network_.junction());
}

Peer& Directory::find_or_add(const link::Address& address) {
    const auto [place, is_new] = peers_.try_emplace(address.id());
    Peer& peer = place->second;
    // One that spoke first through relays was known only by its name.
    if (is_new || (peer.address.host == 0 && address.host != 0)) {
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
    if (!peer.local) return open_stream(peer);
    switchboard_.dial({peer.address});
}

void Directory::await(Peer& peer) {
    if (peer.state != State::untouched) return;
    peer.state = State::awaited;
    awaited_.push_back(&peer);
}

void Directory::on_contact(const link::Address& address) {
    Peer& peer = find_or_add(address);
    if (!peer.local) connect(peer);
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
    if (settings_.verbose && connection.trouble == link::Trouble::none) {
        const auto known = peers_.find(connection.peer.id());
        log("connected to {} by {}", known != peers_.end() ? known->second.name : connection.peer.describe(),
            connection.segment ? "shared memory" : "TCP");
    }
    if (connection.socket || connection.peer.host != address().host) return wiring_.take_up(std::move(connection));

    Peer& peer = find_or_add(connection.peer);
    // It may have reached us meanwhile.
    if (peer.is_gone() || peer.writer) return;
    if (!connection.segment) {
        inbox_.drain(peer);
        return schedule_parting(peer, State::lost, connection.failure);
    }
    peer.state = State::in_touch;
    peer.has_answered = true;
    peer.segment = std::move(connection.segment);
    open_writer(peer, *peer.segment);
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
    peer.has_answered |= peer.stream && peer.stream->has_answered();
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

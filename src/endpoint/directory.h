#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/settings.h"
#include "endpoint/peer.h"
#include "link/switchboard.h"
#include "net/bulletins.h"
#include "net/network.h"
#include "net/socket_wiring.h"
#include "shm/inbox.h"

namespace yuba::endpoint {

// An endpoint's peers: connects each on first use, and finds out when one is gone.
class Directory final : net::Network::Owner {
public:
    // What the directory tells its engine.
    class Observer {
    public:
        // On the background loop, without the engine: `tend` has work.
        virtual void on_news() = 0;
        // The peer's links are gone. `unfinished` says whether it may have missed something that counted as sent.
        virtual void on_gone(Peer& peer, bool unfinished) = 0;
        // The peer departed a while ago, long enough for receives that still name it to be hopeless.
        virtual void on_long_gone(Peer& peer) = 0;

    protected:
        ~Observer() = default;
    };

    Directory(const Settings& settings, host::EventLoop& loop, link::Sink& sink, Observer& observer);

    [[nodiscard]] const link::Address& address() const { return switchboard_.address(); }
    shm::Inbox& inbox() { return inbox_; }
    net::Network& network() { return network_; }
    net::SocketWiring& wiring() { return wiring_; }

    [[nodiscard]] bool has_neighbours() const { return !neighbours_.empty(); }

    Peer& find_or_add(const link::Address& address);
    template <typename Visit>
    void for_each(Visit visit) {
        for (auto& entry : peers_) visit(entry.second);
    }

    void connect(Peer& peer);
    // A receive names the peer. If it stays silent it is called, since only a connection shows whether it lives.
    void await(Peer& peer);
    // Takes effect in the next `tend`, as links cannot go while they deliver.
    void schedule_parting(Peer& peer, Peer::State state, const std::string& reason);

    [[nodiscard]] bool needs_tending() const { return needs_tending_.load(std::memory_order_relaxed); }
    // Takes up new connections, and lets go of peers that are gone.
    void tend();
    // Looks for peers that are gone, and for lanes to give up. Due every `review_period`.
    void review();
    static constexpr std::chrono::milliseconds review_period{100};

    // Tells peers on this host that nothing more will come.
    void mark_closed() { segment_->mark_closed(); }

private:
    struct Parting {
        Peer* peer;
        Peer::State state;
        std::string reason;
    };

    void post(link::Connection connection);
    void take_up(link::Connection connection);
    void open_stream(Peer& peer);
    void open_writer(Peer& peer, const host::Segment& segment);
    void review_neighbour(Peer& peer);
    void part(const Parting& parting);

    void on_contact(const link::Address& address) override;
    void on_path_failed(const net::Path& path) override { bulletins_.on_failed(path); }
    void on_path_mended(const net::Path& path) override { bulletins_.on_mended(path); }

    const Settings& settings_;
    Observer& observer_;
    std::unique_ptr<host::Segment> segment_;
    shm::Inbox inbox_;
    std::atomic<bool> needs_tending_ = false;
    std::mutex mailbox_mutex_;
    std::vector<link::Connection> mailbox_;
    link::Switchboard switchboard_;
    net::Atlas atlas_;
    net::SocketWiring wiring_;
    net::Network network_;
    net::Bulletins bulletins_{atlas_};
    std::unordered_map<link::EndpointId, Peer> peers_;
    std::vector<Peer*> neighbours_;  // those with a writer
    std::vector<Peer*> awaited_;
    std::vector<Parting> partings_;
};

}  // namespace yuba::endpoint

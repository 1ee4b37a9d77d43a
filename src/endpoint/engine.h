#pragma once

#include "endpoint/assistant.h"
#include "endpoint/directory.h"
#include "endpoint/endpoint.h"
#include "endpoint/errand.h"
#include "endpoint/receiver.h"
#include "endpoint/remote_memory.h"
#include "endpoint/sender.h"
#include "host/dormitory.h"

namespace yuba::endpoint {

// Joins the parts of an endpoint. Everything here runs with `ownership` held, by the application or the assistant.
class Endpoint::Engine final : link::Sink, Directory::Observer {
public:
    Engine(Settings settings, Threading threading);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    // One poll by the application. Returns whether anything moved.
    bool poll() {
        assistant_.note_poll();
        if (++polls_ % polls_per_clock_reading == 0) [[unlikely]]
            review_if_due();
        bool moved = directory.inbox().poll();
        if (directory.network().is_in_use() || sender.has_backlog() || memory.has_backlog() ||
            directory.needs_tending()) {
            moved |= poll_links(&net::SocketWiring::poll);
            if (directory.network().is_in_use() || needs_ticks()) assistant_.stand_by();
            alert_if_needed();
            if (directory.network().owes_answers()) {
                assistant_.hurry();
            } else if (!moved) {
                assistant_.note_leisure();
            }
        }
        if (moved) dormitory.rouse();
        return moved;
    }
    // The same, for a thread that has just woken to the network's descriptor.
    bool poll_all_links();
    // Before a thread sleeps in the assistant's place. Returns false if there is something to do instead.
    bool retire();
    void recall_assistant() {
        if (directory.network().is_in_use() || needs_ticks() || directory.needs_tending()) assistant_.stand_by();
    }

    // Before an operation on a peer that is not in touch. Returns false if the peer is gone.
    bool reach(Peer& peer);
    // After a call that may have written to the peer.
    void dispatch(Peer& peer) {
        if (peer.stream || sender.has_unattended_work()) dispatch_slowly(peer);
    }
    void dispatch_access(Peer& peer) {
        dispatch(peer);
        assistant_.alert();
        if (memory.has_backlog()) call_assistant();
    }
    // After a call that matched the receive or gave it up. Passes `is_finished` on.
    bool conclude(Receive& receive, bool is_finished) {
        dispatch(*receive.arrival.source);
        if (is_finished && receive.status == Status::peer_lost) [[unlikely]]
            report_loss(*receive.arrival.source);
        return is_finished;
    }
    // After a receive was posted. A message whose sender waits for nothing can stay in its socket.
    void expect(const Receive& receive) {
        if (receive.buffer.size > std::min(settings.remote_eager_limit, net::longest_copied_message)) [[unlikely]]
            assistant_.alert();
    }
    // A probe has a silent source called, as a receive has.
    Message* look_for(const Pattern& pattern) {
        if (pattern.source != nullptr && pattern.source->state == Peer::State::untouched) [[unlikely]]
            directory.await(*pattern.source);
        return receiver.find(pattern);
    }
    void call_assistant() {
        assistant_.alert();
        assistant_.stand_by();
        dormitory.rouse();
    }
    void look_in_every(std::chrono::milliseconds period);
    // Tells the user, once, why an operation on this peer failed.
    static void report_loss(Peer& peer);

    void begin_closing();
    // Returns whether all peers have what they were sent.
    bool continue_closing();
    void finish_closing();

    const Settings settings;
    host::Ownership ownership;
    List<Operation> finished;
    Sender sender{finished};
    Receiver receiver{sender, finished};
    RemoteMemory memory{finished};
    Errands errands;

    host::EventLoop loop;
    Directory directory;
    host::Dormitory dormitory{directory.inbox().bells(), directory.wiring().descriptor()};

private:
    static constexpr unsigned polls_per_clock_reading = 128;

    bool poll_links(bool (net::SocketWiring::*poll_network)());
    void dispatch_slowly(Peer& peer);
    void review_if_due();
    // Whether the assistant must mind the inbox as well as the network.
    [[nodiscard]] bool needs_ticks() const {
        return sender.has_unattended_work() || errands.have_work() || memory.has_backlog() ||
               (memory.has_regions() && directory.has_neighbours());
    }
    // While a peer may wait for this endpoint to do something.
    void alert_if_needed() {
        if (sender.has_open_sends() || receiver.has_transfers() || needs_ticks() || memory.has_regions())
            assistant_.alert();
    }
    Assistant::Need assist();

    bool deliver(link::Remote& from, const link::FrameHeader& header,
                 std::span<const std::byte> payload) noexcept override;
    std::span<std::byte> landing(link::Remote& from) noexcept override;
    link::Remote& identify(const link::Address& address) noexcept override;
    void on_departed(link::Remote& remote) noexcept override;
    void on_failed(link::Remote& remote, const std::string& reason) noexcept override;

    void on_news() override;
    void on_gone(Peer& peer, bool unfinished) override;
    void on_long_gone(Peer& peer) override;

    Assistant assistant_;
    unsigned polls_ = 0;
    int polls_for_reply_ = 0;
    std::chrono::steady_clock::time_point next_review_;
    bool is_looking_in_ = false;  // belongs to the loop
    bool closed_ = false;
};

}  // namespace yuba::endpoint

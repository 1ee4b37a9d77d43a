#pragma once

#include <sys/epoll.h>

#include "host/timer.h"
#include "link/switchboard.h"
#include "net/junction.h"

namespace yuba::net {

// The real wiring: TCP sockets and a timer, in one epoll set.
class SocketWiring final : public Wiring {
public:
    SocketWiring(const Settings& settings, const Atlas& atlas, link::Switchboard& switchboard);

    // The junction must be destroyed first.
    void serve(Junction& junction) { junction_ = &junction; }
    // Passes what came of a call on to the junction.
    void take_up(link::Connection connection);

    // Readable whenever `poll_all` has something to do.
    [[nodiscard]] int descriptor() const { return epoll_.get(); }
    // Reads what has come, and returns whether anything had. Most polls ask only the socket that spoke last, which
    // saves a system call on each of its messages; and once all are quiet, most polls ask none.
    bool poll();
    bool poll_all();

    [[nodiscard]] Time now() const override { return std::chrono::steady_clock::now(); }
    void dial(link::Call call) override { switchboard_.dial(std::move(call)); }
    void set_ticking(bool on) override { on ? timer_.start(tick, tick) : timer_.stop(); }

private:
    friend class SocketPipe;

    void watch(int operation, const Descriptor& socket, uint32_t events, Trunk* trunk);
    void forget(const Descriptor& socket, const Trunk* trunk);
    void note_traffic() { last_busy_poll_ = polls_; }

    const Settings& settings_;
    const Atlas& atlas_;
    link::Switchboard& switchboard_;
    Junction* junction_ = nullptr;
    Descriptor epoll_;
    host::Timer timer_;
    std::span<epoll_event> events_;  // those being handled
    Trunk* latest_ = nullptr;
    unsigned latest_streak_ = 0;  // reads in a row that came from `latest_`
    unsigned polls_until_survey_ = 1;
    uint64_t polls_ = 0;
    uint64_t last_busy_poll_ = 0;
};

}  // namespace yuba::net

#pragma once

#include <chrono>

#include "endpoint/endpoint.h"
#include "host/dormitory.h"

namespace yuba::endpoint {

class Slumber;

// What a thread waits for, and how it looks for it.
class Wait {
public:
    // Polls for well under a microsecond, or yields. Whatever gets further in here must tell host::note_poll.
    virtual void poll() = 0;
    // Polls each thing once that could end the wait.
    virtual void poll_everything() = 0;
    virtual bool is_over() = 0;
    // Before each slumber: names what could end the wait, other than the endpoint's own events.
    virtual void prepare(Slumber& slumber) = 0;

protected:
    ~Wait() = default;
};

// Polls until the wait is over, and sleeps whenever nothing has happened for the time of the setting `sleep_after`.
void see_through(Endpoint& endpoint, Wait& wait);

// One thread's sleep, which ends with anything that happens to the endpoint: a frame from this host or another, room
// in a ring that was full, a connection, a lost peer, or what another thread does.
class Slumber {
public:
    Slumber(const Slumber&) = delete;
    Slumber& operator=(const Slumber&) = delete;

    // It also ends when these are rung.
    void listen_to(host::Bells& bells);
    // Something gives no sign of itself, and must be polled every millisecond at least.
    void only_nap() { naps_ = true; }

private:
    friend void see_through(Endpoint& endpoint, Wait& wait);

    explicit Slumber(Endpoint& endpoint);
    ~Slumber();

    // Until something has happened. Returns whether the wait is known to be over.
    bool take(Wait& wait);
    // Returns whether something has happened.
    bool sleep(std::chrono::nanoseconds limit);

    Endpoint::Engine& engine_;
    host::Dormitory::Stay stay_;
    bool naps_ = false;
};

}  // namespace yuba::endpoint

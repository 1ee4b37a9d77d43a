#pragma once

#include <map>

#include "link/conversation.h"

namespace yuba::link {

class SocketError;

// Takes calls on one listening socket, and drops every caller that does not prove itself. Runs on the station's loop.
class Listener {
public:
    Listener(Station& station, Descriptor socket, bool local);

private:
    using Duration = host::EventLoop::Clock::duration;
    struct Caller {
        host::EventLoop::Clock::time_point since;
        Conversation conversation;
    };

    void resume();
    void pause();
    void accept_one();
    bool drop_a_dawdler();
    void endure(const SocketError& shortage);
    void advance(uint64_t ticket);

    Station& station_;
    Descriptor socket_;
    host::EventLoop::Watch watch_;
    bool local_;
    std::map<uint64_t, Caller> callers_;  // by ticket, so oldest first
    uint64_t next_ticket_ = 0;
    Duration short_for_{};
};

}  // namespace yuba::link

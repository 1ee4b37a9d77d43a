#pragma once

#include <deque>
#include <memory>
#include <unordered_set>

#include "link/conversation.h"

namespace yuba::link {

// Makes calls. It tries a peer's addresses in order of promise, starting the next one if the last is slow, and keeps
// the first that proves to lead to that peer. Runs on the station's loop.
class Dialer {
public:
    explicit Dialer(Station& station) : station_(station) {}

    // The station hears of the outcome exactly once.
    void dial(const Address& peer, uint64_t generation);

private:
    struct Call;
    struct Attempt;

    void start_waiting_calls();
    void start_round(Call& call);
    void try_next_address(Call& call);
    void advance(Call& call, Attempt& attempt);
    void end_round(Call& call);
    void finish(Call& call, Connection connection);
    template <typename Step>
    void after(host::EventLoop::Clock::duration delay, Call& call, Step step);

    Station& station_;
    std::deque<std::shared_ptr<Call>> waiting_;
    std::unordered_set<std::shared_ptr<Call>> active_;
    size_t fresh_calls_ = 0;
};

}  // namespace yuba::link

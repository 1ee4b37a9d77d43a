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
    void dial(Call call);

private:
    struct Errand;
    struct Attempt;

    void start_waiting_calls();
    void start_round(Errand& errand);
    void try_next_address(Errand& errand);
    void advance(Errand& errand, Attempt& attempt);
    void end_round(Errand& errand);
    void finish(Errand& errand, Connection connection);
    template <typename Step>
    void after(host::EventLoop::Clock::duration delay, Errand& errand, Step step);

    Station& station_;
    std::deque<std::shared_ptr<Errand>> waiting_;
    std::unordered_set<std::shared_ptr<Errand>> active_;
    size_t fresh_calls_ = 0;
};

}  // namespace yuba::link

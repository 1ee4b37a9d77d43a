#pragma once

#include "base/cache.h"
#include "common/engine.h"
#include "endpoint/slumber.h"
#include "host/idle.h"

// How every component waits: it polls, and under pml/yuba it sleeps once nothing has happened for a while.
namespace yuba::mca {

// One poll of pml/yuba's endpoint, which must exist. It is also Open MPI's progress callback.
inline int poll_endpoint() noexcept {
    bool moved = false;
    or_abort([&] { moved = pml_endpoint()->progress(); });
    host::note_poll(moved);
    return moved ? 1 : 0;
}

// Polls the endpoint alone most of the time, which halves the time it takes to notice a message.
class UsualPoll {
public:
    void operator()() {
        if (++polls_ % polls_per_general_progress != 0 && pml_endpoint() != nullptr) {
            if (poll_endpoint() == 0) pause_between_looks();
        } else {
            opal_progress();
        }
    }

private:
    static constexpr unsigned polls_per_general_progress = 16;
    unsigned polls_ = 0;
};

struct OnlyTheEndpoint {
    void operator()(endpoint::Slumber& /*slumber*/) const {}
};

// The part of a long wait that knows of Open MPI's other components.
class LongWait : public endpoint::Wait {
public:
    void see_through();

protected:
    ~LongWait() = default;
    void mind_other_components(endpoint::Slumber& slumber);

private:
    void poll_everything() final;

    bool has_windows_ = false;
};

template <typename Condition, typename Prepare, typename Poll>
class LongWaitFor final : public LongWait {
public:
    LongWaitFor(Condition holds, Prepare prepare, Poll poll) : holds_(holds), prepare_(prepare), poll_(poll) {}

private:
    void poll() override { poll_(); }
    bool is_over() override { return holds_(); }
    void prepare(endpoint::Slumber& slumber) override {
        mind_other_components(slumber);
        prepare_(slumber);
    }

    Condition holds_;
    Prepare prepare_;
    Poll poll_;
};

// If anything but an event of the endpoint can make the condition hold, `prepare` must say so to the Slumber it is
// given, by `listen_to` or `only_nap`. A condition that advances some work must tell host::note_poll when it does.
template <typename Condition, typename Prepare = OnlyTheEndpoint, typename Poll = UsualPoll>
void wait_until(Condition holds, Prepare prepare = {}, Poll poll = {}) {
    // A short wait reads no clock. On a crowded core it is cut shorter, as any poll may give a time slice away.
    constexpr unsigned polls_of_short_wait = 2048;
    constexpr unsigned polls_per_look_at_crowding = 32;
    for (unsigned polls = 0; !holds(); ++polls) {
        if (polls == polls_of_short_wait || ((polls + 1) % polls_per_look_at_crowding == 0 && host::is_crowded()))
            [[unlikely]]
            return LongWaitFor(holds, prepare, poll).see_through();
        poll();
    }
}

}  // namespace yuba::mca

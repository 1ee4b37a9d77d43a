#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "endpoint/operation.h"

namespace yuba::endpoint {

class Slumber;

// Work above the endpoint that should go on while the application computes, such as a nonblocking collective.
//
// These calls are made with the endpoint owned, so none may wait for a lock that another thread can hold while it
// calls the endpoint: try the lock instead. The same goes for on_finished of an operation marked `for_errand`, which
// runs on whichever thread gets to it first.
class Errand {
public:
    // On the background thread, whenever that works in the application's place. It may call the endpoint's peer,
    // try_send, send, claim, receive and cancel. Returns whether it got any further.
    virtual bool advance() noexcept = 0;
    // On any thread, and cheap. While it holds, the background thread also calls at intervals and reads the inbox.
    [[nodiscard]] virtual bool has_work() const noexcept = 0;
    // Unless this is zero, the background thread reads the inbox and calls that often even while there is no work.
    [[nodiscard]] virtual std::chrono::milliseconds idle_period() const noexcept { return {}; }
    // On a thread that is about to sleep in the background thread's place, and polls Open MPI whenever it wakes. Says
    // what the errand waits for besides the endpoint's events. Unless overridden, the thread naps while there is work.
    virtual void prepare(Slumber& slumber) noexcept;

protected:
    ~Errand() = default;
};

// Those attached to one endpoint.
class Errands {
public:
    void attach(Errand& errand) { attached_.push_back(&errand); }
    void detach(Errand& errand) { std::erase(attached_, &errand); }

    [[nodiscard]] bool have_work() const { return std::ranges::any_of(attached_, &Errand::has_work); }
    // Takes their operations out of `finished` and announces them, then advances each. Returns whether anything moved.
    bool run(List<Operation>& finished);
    void prepare(Slumber& slumber) {
        for (Errand* errand : attached_) errand->prepare(slumber);
    }

private:
    std::vector<Errand*> attached_;
};

}  // namespace yuba::endpoint

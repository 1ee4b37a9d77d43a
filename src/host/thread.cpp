#include "host/thread.h"

#include <pthread.h>

#include <csignal>

namespace yuba::host {
namespace {

// A new thread inherits its creator's mask, which leaves no moment in which a signal could reach it.
class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous_);
    }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
    ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
    sigset_t previous_{};
};

}  // namespace

std::thread start_background_thread(std::function<void()> body) {
    const AllSignalsBlocked blocked;
    return std::thread([body = std::move(body)] {
        pthread_setname_np(pthread_self(), "yuba");
        body();
    });
}

}  // namespace yuba::host

#include "osc/waiting.h"

#include <atomic>

namespace yuba::mca::osc {
namespace {

std::atomic<endpoint::Endpoint*> own_endpoint = nullptr;
std::mutex own_endpoint_mutex;

bool advance(endpoint::Endpoint* endpoint) noexcept {
    bool moved = false;
    if (endpoint != nullptr) or_abort([&] { moved = endpoint->progress(); });
    return moved;
}

// An empty poll is not reported, since the other pml knows better whether the process is idle.
int advance_own_endpoint() noexcept {
    if (!advance(own_endpoint)) return 0;
    host::note_poll(true);
    return 1;
}

}  // namespace

endpoint::Endpoint& window_endpoint() {
    if (endpoint::Endpoint* lent = pml_endpoint()) return *lent;
    const std::scoped_lock lock(own_endpoint_mutex);
    if (own_endpoint == nullptr) {
        using endpoint::Threading;
        const Threading threading = ompi_mpi_thread_multiple ? Threading::concurrent : Threading::one_at_a_time;
        own_endpoint = new endpoint::Endpoint(read_settings(), threading);
        opal_progress_register(advance_own_endpoint);
    }
    return *own_endpoint;
}

void close_window_endpoint() {
    if (own_endpoint == nullptr) return;
    opal_progress_unregister(advance_own_endpoint);
    const std::unique_ptr<endpoint::Endpoint> endpoint(own_endpoint.exchange(nullptr));
    endpoint->close();
}

void poll_endpoint() {
    endpoint::Endpoint* lent = pml_endpoint();
    host::note_poll(advance(lent != nullptr ? lent : own_endpoint.load()));
}

}  // namespace yuba::mca::osc

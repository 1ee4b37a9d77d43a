#include "osc/endpoint.h"

#include <mutex>

#include "host/idle.h"

namespace yuba::mca::osc {
namespace {

endpoint::Endpoint* own_endpoint = nullptr;
std::mutex own_endpoint_mutex;

// An empty poll is not reported, since the other pml knows better whether the process is idle.
int advance_own_endpoint() noexcept {
    bool moved = false;
    or_abort([&] { moved = own_endpoint->progress(); });
    if (moved) host::note_poll(true);
    return moved ? 1 : 0;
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
    const std::unique_ptr<endpoint::Endpoint> endpoint(std::exchange(own_endpoint, nullptr));
    endpoint->close();
}

}  // namespace yuba::mca::osc

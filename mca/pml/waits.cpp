#include "pml/waits.h"

#include <algorithm>
#include <optional>
#include <span>

#include "common/wait.h"

namespace yuba::mca::pml {
namespace {

using Requests = std::span<ompi_request_t*>;

// Once a wait is over, these fill in the statuses and free the requests.
std::optional<ompi_request_fns_t> stock;

bool is_inactive(const ompi_request_t* request) { return request->req_state == OMPI_REQUEST_INACTIVE; }

bool is_complete(const ompi_request_t* request) {
    return __atomic_load_n(&request->req_complete, __ATOMIC_ACQUIRE) == REQUEST_COMPLETED;
}

bool is_pending(const ompi_request_t* request) { return !is_complete(request) && !is_inactive(request); }

bool has_ended(const ompi_request_t* request) { return is_complete(request) && !is_inactive(request); }

bool has_failed(const ompi_request_t* request) {
    return has_ended(request) && request->req_status.MPI_ERROR != MPI_SUCCESS;
}

// A collective's request ends with a message, or says what else it needs through its errand. But with threads, another
// may be the one that completes it, some time after the message.
bool ends_with_our_events(const ompi_request_t* request) {
    const bool is_collective = request->req_type == OMPI_REQUEST_COLL || request->req_type == OMPI_REQUEST_COMM;
    return !is_pending(request) || request->req_type == OMPI_REQUEST_PML ||
           (is_collective && !ompi_mpi_thread_multiple);
}

template <typename Condition>
void await(Requests requests, Condition holds) {
    // Polling the endpoint alone would not advance a collective.
    const bool is_for_messages = requests.empty() || requests.back()->req_type == OMPI_REQUEST_PML ||
                                 requests.back()->req_type == OMPI_REQUEST_NULL;
    const auto poll = [is_for_messages, usual = UsualPoll()]() mutable {
        is_for_messages ? usual() : void(opal_progress());
    };
    or_abort([&] {
        wait_until(
            holds,
            [requests](endpoint::Slumber& slumber) {
                if (!std::ranges::all_of(requests, ends_with_our_events)) slumber.only_nap();
                // Stays awake until the condition has come upon it.
                if (std::ranges::any_of(requests, has_failed)) host::note_poll(true);
            },
            poll);
    });
}

void await_one_of(Requests requests) {
    if (std::ranges::all_of(requests, is_inactive)) return;
    await(requests, [requests] { return std::ranges::any_of(requests, has_ended); });
}

// The condition of MPI_Waitall, which a failure ends early. A look costs the same with any number of requests.
class AllEndedOrOneFailed {
public:
    explicit AllEndedOrOneFailed(Requests requests) : rest_(requests) {}

    bool operator()() {
        for (; !rest_.empty() && !is_pending(rest_.front()); rest_ = rest_.subspan(1)) {
            if (has_failed(rest_.front())) return true;
        }
        if (rest_.empty()) return true;
        if (++suspect_ >= rest_.size()) suspect_ = 0;
        return has_failed(rest_[suspect_]);
    }

private:
    Requests rest_;
    size_t suspect_ = 0;
};

// For a request that is not pending. Most need only be freed.
int conclude(ompi_request_t** handle, ompi_status_public_t* status) {
    const ompi_request_t* request = *handle;
    if (status == MPI_STATUS_IGNORE) {
        if (request == &ompi_request_empty) return *handle = MPI_REQUEST_NULL, MPI_SUCCESS;
        if (request->req_type == OMPI_REQUEST_PML && !request->req_persistent && !has_failed(request))
            return request->req_free(handle);
    }
    return stock->req_wait(handle, status);
}

int wait_one(ompi_request_t** request, ompi_status_public_t* status) noexcept {
    await({request, 1}, [awaited = *request] { return is_complete(awaited); });
    return conclude(request, status);
}

int wait_any(size_t count, ompi_request_t** requests, int* index, ompi_status_public_t* status) noexcept {
    await_one_of({requests, count});
    return stock->req_wait_any(count, requests, index, status);
}

int wait_some(size_t count, ompi_request_t** requests, int* ended, int* indices,
              ompi_status_public_t* statuses) noexcept {
    await_one_of({requests, count});
    return stock->req_wait_some(count, requests, ended, indices, statuses);
}

// Open MPI 4.1's own hangs under MPI_THREAD_MULTIPLE if a request has failed before the call.
int wait_all(size_t count, ompi_request_t** requests, ompi_status_public_t* statuses) noexcept {
    await({requests, count}, AllEndedOrOneFailed({requests, count}));
    int result = MPI_SUCCESS;
    for (size_t i = 0; i < count; ++i) {
        ompi_status_public_t* status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
        const int error = is_pending(requests[i]) ? MPI_ERR_PENDING : conclude(&requests[i], status);
        if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = error;
        if (error != MPI_SUCCESS) result = MPI_ERR_IN_STATUS;
    }
    return result;
}

}  // namespace

void take_over_waits() {
    stock = ompi_request_functions;
    ompi_request_functions.req_wait = wait_one;
    ompi_request_functions.req_wait_any = wait_any;
    ompi_request_functions.req_wait_some = wait_some;
    ompi_request_functions.req_wait_all = wait_all;
}

void hand_back_waits() {
    if (stock) ompi_request_functions = *std::exchange(stock, std::nullopt);
}

}  // namespace yuba::mca::pml

#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "common/locking.h"
#include "common/typed_data.h"
#include "common/wait.h"
#include "pml/layer.h"

namespace yuba::mca::pml {

// What a send's and a receive's MPI_Request share. Both the program and a running transfer hold a request; when neither
// does, it goes back to a list of spares, still constructed. `Kind` supplies `start` and `cancel`.
template <typename Kind>
class Request : public ompi_request_t {
public:
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

    static Kind& create(const TypedData& data, ompi_communicator_t* communicator, bool persistent) {
        Kind& request = take_spare();
        OMPI_REQUEST_INIT(&request, persistent);
        request.req_mpi_object.comm = communicator;
        request.data_ = data;
        request.holders_ = 1;
        retain(communicator);
        if (!ompi_datatype_is_predefined(data.type)) retain(data.type);
        return request;
    }

    // Hands a request that is not persistent to the program, started; or frees it if it cannot start.
    int launch(ompi_request_t** handle) {
        *handle = this;
        const int result = entry_point([this] { return static_cast<Kind*>(this)->start(); });
        if (result != MPI_SUCCESS) on_free(handle);
        return result;
    }

    static void free_spares() {
        while (spares != nullptr) delete static_cast<Kind*>(std::exchange(spares, spares->next_spare_));
    }

protected:
    Request() : ompi_request_t() {
        OBJ_CONSTRUCT(static_cast<ompi_request_t*>(this), ompi_request_t);  // NOLINT: Open MPI's macro
        req_type = OMPI_REQUEST_PML;
        req_start = start_requests;
        req_free = on_free;
        req_cancel = [](ompi_request_t* request, int /*flag*/) {
            return entry_point([&] { return static_cast<Kind*>(request)->cancel(), MPI_SUCCESS; });
        };
    }
    ~Request() {
        OBJ_DESTRUCT(static_cast<ompi_request_t*>(this));  // NOLINT: Open MPI's macro
    }

    void begin() {
        req_state = OMPI_REQUEST_ACTIVE;
        req_complete = REQUEST_PENDING;
        req_status = {.MPI_SOURCE = MPI_ANY_SOURCE,
                      .MPI_TAG = MPI_ANY_TAG,
                      .MPI_ERROR = MPI_SUCCESS,
                      ._cancelled = 0,
                      ._ucount = 0};
        change_holders(+1);
    }

    void end(int error) {
        req_status.MPI_ERROR = error;
        ompi_request_complete(this, true);
        let_go();
    }

    TypedData data_{};
    DataView view_;

private:
    static int start_requests(size_t count, ompi_request_t** requests) {
        return entry_point([&] {
            for (ompi_request_t* request : std::span(requests, count)) {
                if (const int result = static_cast<Kind*>(request)->start(); result != MPI_SUCCESS) return result;
            }
            return MPI_SUCCESS;
        });
    }

    [[gnu::flatten]] static int on_free(ompi_request_t** handle) {
        static_cast<Kind*>(std::exchange(*handle, &ompi_request_null.request))->let_go();
        return MPI_SUCCESS;
    }

    static Kind& take_spare() {
        const auto lock = lock_against_threads(spares_mutex);
        return spares != nullptr ? *static_cast<Kind*>(std::exchange(spares, spares->next_spare_)) : *new Kind;
    }

    int change_holders(int change) {
        return ompi_mpi_thread_multiple ? std::atomic_ref(holders_) += change : holders_ += change;
    }

    void let_go() {
        if (change_holders(-1) != 0) return;
        OMPI_REQUEST_FINI(this);
        if (!ompi_datatype_is_predefined(data_.type)) release(data_.type);
        release(req_mpi_object.comm);
        const auto lock = lock_against_threads(spares_mutex);
        next_spare_ = std::exchange(spares, this);
    }

    static inline Request* spares = nullptr;
    static inline std::mutex spares_mutex;

    int holders_ = 0;
    Request* next_spare_ = nullptr;
};

// An operation on the stack of a blocking call.
template <typename Operation>
class Awaited final : public Operation {
public:
    // `is_finished` is what starting the operation returned.
    int finish(bool is_finished) {
        if (!is_finished) wait_until([this] { return finished_.load(std::memory_order_acquire); });
        return error_of(this->status);
    }

private:
    void on_finished() noexcept override { finished_.store(true, std::memory_order_release); }

    std::atomic<bool> finished_ = false;
};

}  // namespace yuba::mca::pml

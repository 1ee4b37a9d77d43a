#pragma once

#include <atomic>

#include "common/open_mpi.h"

namespace yuba::mca::osc {

// What MPI_Rput and its like return if the operation cannot finish at once. It lives until it has been both completed
// and freed.
class Request : public ompi_request_t {
public:
    explicit Request(ompi_win_t* window) : ompi_request_t() {
        OBJ_CONSTRUCT(static_cast<ompi_request_t*>(this), ompi_request_t);  // NOLINT: Open MPI's macro
        OMPI_REQUEST_INIT(this, false);
        req_type = OMPI_REQUEST_WIN;
        req_state = OMPI_REQUEST_ACTIVE;
        req_mpi_object.win = window;
        req_status = ompi_status_empty;
        req_cancel = [](ompi_request_t* /*request*/, int /*flag*/) -> int { return MPI_SUCCESS; };
        req_free = [](ompi_request_t** handle) -> int {
            static_cast<Request*>(std::exchange(*handle, &ompi_request_null.request))->let_go();
            return MPI_SUCCESS;
        };
    }
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

    void complete(int error) {
        req_status.MPI_ERROR = error;
        ompi_request_complete(this, true);
        let_go();
    }

private:
    ~Request() {
        OMPI_REQUEST_FINI(this);
        OBJ_DESTRUCT(static_cast<ompi_request_t*>(this));  // NOLINT: Open MPI's macro
    }

    void let_go() {
        if (--holders_ == 0) delete this;
    }

    std::atomic<int> holders_ = 2;
};

}  // namespace yuba::mca::osc

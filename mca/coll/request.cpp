#include "coll/request.h"

#include "common/component.h"

namespace yuba::mca::coll {

Request::Request(Communicator& communicator, bool is_persistent) : invocation_(communicator) {
    OBJ_CONSTRUCT(static_cast<ompi_coll_base_nbc_request_t*>(this),
                  ompi_coll_base_nbc_request_t);  // NOLINT: their macro
    OMPI_REQUEST_INIT(&super, is_persistent);
    super.req_type = OMPI_REQUEST_COLL;
    super.req_start = start_all;
    super.req_free = on_free;
    super.req_cancel = [](ompi_request_t* /*request*/, int /*flag*/) { return MPI_ERR_REQUEST; };
    super.req_mpi_object.comm = communicator.handle();
    retain(communicator.handle());
}

Request::~Request() {
    ompi_communicator_t* communicator = super.req_mpi_object.comm;
    own_queue_.reset();
    starts_.reset();
    OMPI_REQUEST_FINI(&super);
    OBJ_DESTRUCT(static_cast<ompi_coll_base_nbc_request_t*>(this));  // NOLINT: their macro
    release(communicator);
}

void Request::set_up(stall::Routine routine) {
    signature_ = {routine, super.req_persistent ? stall::Form::persistent : stall::Form::nonblocking,
                  invocation_.call().root};
    // A nonblocking collective may have to wait for its start.
    if (!super.req_persistent) return activate();
    if (invocation_.is_void()) return;
    Communicator& communicator = invocation_.communicator();
    const stall::Ledger::Stay stay(communicator.blocking_calls(), signature_);
    starts_ = std::make_unique<WatchedLedger>(communicator.handle(), stay.call());
    own_queue_ = std::make_unique<Communicator::OwnQueue>(communicator);
}

void Request::activate() {
    super.req_state = OMPI_REQUEST_ACTIVE;
    super.req_complete = REQUEST_PENDING;
    super.req_status = ompi_status_empty;
}

void Request::start(Communicator::Sequence sequence) {
    count(Counter::collectives);
    if (super.req_persistent) activate();
    if (invocation_.is_void()) return on_ended(nullptr);
    invocation_.pack();
    ledger().enter(signature_);
    collective::Queue& queue =
        own_queue_ ? own_queue_->queue() : invocation_.communicator().nonblocking_queue(sequence);
    Process::get().agenda().add(queue, *this, invocation_.job());
}

void Request::on_ended(const std::exception_ptr& failure) noexcept {
    if (!invocation_.is_void()) ledger().end_oldest();
    if (failure) {
        super.req_status.MPI_ERROR = invocation_.communicator().report(failure);
    } else {
        invocation_.unpack();
        if (epilogue_) epilogue_();
    }
    ompi_request_complete(&super, true);
}

int Request::start_all(size_t count, ompi_request_t** handles) noexcept {
    return entry_point([&] {
        for (ompi_request_t* handle : std::span(handles, count)) of(handle).start();
        return MPI_SUCCESS;
    });
}

// MPI forbids freeing a collective that is under way.
int Request::on_free(ompi_request_t** handle) noexcept {
    if (!REQUEST_COMPLETE(*handle)) return MPI_ERR_REQUEST;
    delete &of(std::exchange(*handle, MPI_REQUEST_NULL));
    return MPI_SUCCESS;
}

}  // namespace yuba::mca::coll

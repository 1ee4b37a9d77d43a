#include "coll/pml_messenger.h"

#include "base/error.h"
#include "common/component.h"

namespace yuba::mca::coll {
namespace {

// The component beneath uses this tag too, but only in collectives that all ranks call before or after ours.
constexpr int tag = MCA_COLL_BASE_TAG_ALLREDUCE;

}  // namespace

void PmlMessenger::start_send(int rank, std::span<const std::byte> bytes) {
    note_start(send_, rank,
               MCA_PML_CALL(isend(bytes.data(), bytes.size(), &ompi_mpi_byte.dt, rank, tag, MCA_PML_BASE_SEND_STANDARD,
                                  communicator_, &send_.request)));
}

void PmlMessenger::start_receive(int rank, std::span<std::byte> room) {
    note_start(
        receive_, rank,
        MCA_PML_CALL(irecv(room.data(), room.size(), &ompi_mpi_byte.dt, rank, tag, communicator_, &receive_.request)));
}

void PmlMessenger::note_start(Transfer& transfer, int rank, int result) {
    transfer.rank = rank;
    if (result == OMPI_SUCCESS) return;
    transfer.request = nullptr;
    failed_rank_ = rank;
}

void PmlMessenger::reap(Transfer& transfer) {
    if (transfer.request == nullptr || !REQUEST_COMPLETE(transfer.request)) return;
    opal_atomic_rmb();
    if (transfer.request->req_status.MPI_ERROR != MPI_SUCCESS) failed_rank_ = transfer.rank;
    ompi_request_free(&transfer.request);
    transfer.request = nullptr;
}

bool PmlMessenger::is_idle() {
    reap(send_);
    reap(receive_);
    const bool failed = failed_rank_ != MPI_PROC_NULL;
    if (failed && receive_.request != nullptr) ompi_request_cancel(receive_.request);
    if (!is_quiet()) return false;
    if (failed) {
        throw Error("a collective on {} cannot go on without {}", communicator_->c_name,
                    name_of(*ompi_comm_peer_lookup(communicator_, failed_rank_)));
    }
    return true;
}

}  // namespace yuba::mca::coll

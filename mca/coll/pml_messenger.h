#pragma once

#include "collective/messenger.h"
#include "common/open_mpi.h"

namespace yuba::mca::coll {

// Carries a collective's messages through whichever pml runs.
class PmlMessenger final : public collective::Messenger {
public:
    explicit PmlMessenger(ompi_communicator_t* communicator) : communicator_(communicator) {}

    void start_send(int rank, std::span<const std::byte> bytes) override;
    void start_receive(int rank, std::span<std::byte> room) override;
    bool is_idle() override;
    // Whether the pml holds no buffer of the collective's.
    [[nodiscard]] bool is_quiet() const { return send_.request == nullptr && receive_.request == nullptr; }

private:
    struct Transfer {
        ompi_request_t* request = nullptr;
        int rank = 0;
    };

    void note_start(Transfer& transfer, int rank, int result);
    void reap(Transfer& transfer);

    ompi_communicator_t* communicator_;
    Transfer send_;
    Transfer receive_;
    int failed_rank_ = MPI_PROC_NULL;
};

}  // namespace yuba::mca::coll

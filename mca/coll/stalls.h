#pragma once

#include "base/settings.h"
#include "common/open_mpi.h"
#include "stall/watch.h"

// Connects the watch for stalls to Open MPI.
namespace yuba::mca::coll {

// Before the first ledger is opened.
void prepare_watch(const Settings& settings);

// Takes part in the job's inquiries, from Open MPI's progress, for as long as it and MPI_COMM_WORLD last.
class Inquiries;
std::shared_ptr<Inquiries> join_inquiries();

// A ledger of one communicator, under the watch.
class WatchedLedger final : stall::Roster {
public:
    // A persistent request's series is the number of the blocking call that made it, which is never one of these.
    static constexpr uint64_t blocking_calls = 0;
    static constexpr uint64_t nonblocking_calls = UINT64_MAX;

    WatchedLedger(ompi_communicator_t* communicator, uint64_t series);
    WatchedLedger(const WatchedLedger&) = delete;
    WatchedLedger& operator=(const WatchedLedger&) = delete;
    ~WatchedLedger();

    [[nodiscard]] stall::Ledger& ledger() const { return account_->ledger; }

private:
    [[nodiscard]] stall::Name name() const override;
    [[nodiscard]] std::vector<int> job_ranks() const override;

    ompi_communicator_t* communicator_;
    stall::Watch::Handle account_;
};

}  // namespace yuba::mca::coll

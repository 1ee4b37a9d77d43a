#pragma once

#include <optional>
#include <set>

#include "coll/process.h"
#include "coll/reductions.h"
#include "coll/stalls.h"

namespace yuba::mca::coll {

// The collectives of one communicator. All is made on first use: Open MPI enables a module inside its progress, where
// nothing may wait, and many communicators never see a collective.
//
// Persistent collectives may start in any order, so each has a channel of its own.
class Communicator {
public:
    explicit Communicator(ompi_communicator_t* handle) : handle_(handle) {}

    [[nodiscard]] ompi_communicator_t* handle() const { return handle_; }
    [[nodiscard]] int size() const { return ompi_comm_size(handle_); }
    [[nodiscard]] int rank() const { return ompi_comm_rank(handle_); }
    // With threads, one may be making MPI_Comm_idup's calls in Open MPI's progress while another makes the program's.
    Builtin find_builtin(const ompi_op_t* op, const ompi_datatype_t* type) {
        return ompi_mpi_thread_multiple ? KernelFinder().find(op, type) : kernels_.find(op, type);
    }
    stall::Ledger& blocking_calls() { return blocking_calls_.ledger(); }
    stall::Ledger& nonblocking_calls() { return nonblocking_calls_.ledger(); }

    // Returns an MPI error code.
    int run(const collective::Job& job) {
        if (!blocking_) [[unlikely]]
            open_blocking_channel();
        return blocking_->start(job, looks_) == collective::Progress::finished ? MPI_SUCCESS : wait_for_end();
    }

    // The collectives of one sequence run in the order started. MPI_Comm_idup's keep no order with the program's.
    enum Sequence : uint8_t { ordinary, duplicating, sequence_count };
    collective::Queue& nonblocking_queue(Sequence sequence);

    // For a persistent collective. All ranks must call it, and it waits for them. It holds its number until destroyed.
    class OwnQueue {
    public:
        explicit OwnQueue(Communicator& communicator);
        OwnQueue(const OwnQueue&) = delete;
        OwnQueue& operator=(const OwnQueue&) = delete;
        ~OwnQueue();

        collective::Queue& queue() { return queue_; }

    private:
        Communicator& communicator_;
        int number_;
        collective::Queue queue_;
    };

    // Tells the user, once, and returns the MPI error code.
    int report(const std::exception_ptr& failure) noexcept;

private:
    enum ChannelNumber { blocking, first_nonblocking, first_persistent = first_nonblocking + int{sequence_count} };

    const std::shared_ptr<collective::Group>& group();
    void open_blocking_channel();
    int wait_for_end();
    int agree_on_channel_number();

    ompi_communicator_t* handle_;
    KernelFinder kernels_;
    WatchedLedger blocking_calls_{handle_, WatchedLedger::blocking_calls};
    WatchedLedger nonblocking_calls_{handle_, WatchedLedger::nonblocking_calls};
    std::shared_ptr<Inquiries> inquiries_ = handle_ == MPI_COMM_WORLD ? join_inquiries() : nullptr;
    std::unique_ptr<collective::Messenger> messenger_;
    std::unique_ptr<collective::Channel> blocking_;
    unsigned looks_ = 1;  // for a mate's round, before anything else is polled
    std::array<std::unique_ptr<collective::Queue>, sequence_count> nonblocking_;
    std::atomic<bool> has_reported_ = false;

    std::mutex mutex_;
    std::shared_ptr<collective::Group> group_;
    std::set<int> persistent_numbers_;
};

}  // namespace yuba::mca::coll

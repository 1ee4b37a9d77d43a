#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/pool.h"
#include "osc/exposure.h"
#include "osc/memory.h"
#include "osc/transfer.h"

namespace yuba::mca::osc {

enum class Completion {
    local,   // the program has its buffers back, with any results
    remote,  // the target's memory has changed too
};

// Exposes this rank's part of a window through the endpoint, and takes orders to the other ranks' parts. Orders to one
// rank take effect in sequence. Any thread may call it.
class Courier {
public:
    // All ranks must call it.
    Courier(const Company& company, const Memory& memory, ompi_win_t* window);
    Courier(const Courier&) = delete;
    Courier& operator=(const Courier&) = delete;
    ~Courier();

    void attach(void* base, size_t size);
    void detach(const void* base);

    // If the order cannot complete locally at once, `request`, unless it is null, gets one that says when it has.
    void send(int target, const Order& order, ompi_request_t** request = nullptr);

    // Makes sure that an answer will show the remote completion of all that has been sent.
    void ask_for_confirmation(int target);
    // Both wait for what has been sent until now, and then throw a Failure if any of it has failed. Remote completion
    // must have been asked for.
    void await(int target, Completion completion);
    void complete_all(Completion completion);

    // Throws a Failure if the rank is lost.
    void require_alive(int rank);

    void on_finished(Transfer& transfer, endpoint::Status status) noexcept;

private:
    using Transfers = endpoint::List<Transfer>;

    struct Route {
        uint64_t key = 0;
        endpoint::Peer* peer = nullptr;
        bool is_used = false;
        bool has_written = false;     // since confirmation was last asked for
        bool is_unconfirmed = false;  // a write has gone that no answer will cover
        endpoint::Status trouble = endpoint::Status::ok;
        Transfers borrowing;  // both in the order sent
        Transfers others;
    };

    Route& route_to(int target);
    void start(Route& route, int target, const Order& order, endpoint::Until until, ompi_request_t** request);
    void note_piece(Transfer& transfer, endpoint::Status status);
    endpoint::Status wait_for(Route& route, Completion completion);
    static void report(int target, endpoint::Status status);
    std::optional<int> used_target(size_t index);
    void limit_backlog();

    const Company& company_;
    ompi_win_t* window_;
    const bool is_dynamic_;
    endpoint::Endpoint* endpoint_ = nullptr;
    std::optional<Exposure> data_;
    std::optional<Exposure> control_;

    std::mutex mutex_;  // never held while waiting
    std::vector<Route> routes_;
    std::vector<int> used_targets_;
    Pool<Transfer> transfers_;
    uint64_t next_number_ = 0;
    size_t backlog_ = 0;  // bytes that unfinished transfers hold
};

}  // namespace yuba::mca::osc

#pragma once

#include <functional>

#include "coll/invocation.h"

namespace yuba::mca::coll {

// A nonblocking or persistent collective. Open MPI's bindings take every such request for one of their own kind.
class Request final : public ompi_coll_base_nbc_request_t, collective::Pending {
public:
    Request(Communicator& communicator, bool is_persistent);
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    ~Request();

    Invocation& invocation() { return invocation_; }
    // Once the invocation is complete. For a persistent collective, this waits for all ranks.
    void set_up(stall::Routine routine);
    // A persistent collective is a sequence of its own.
    void start(Communicator::Sequence sequence = Communicator::ordinary);
    // In the place of `start`, on all ranks or none.
    void skip() { ompi_request_complete(&super, true); }
    // Unless the collective fails.
    void before_completion(std::function<void()> epilogue) { epilogue_ = std::move(epilogue); }

private:
    static Request& of(ompi_request_t* handle) {
        return static_cast<Request&>(*reinterpret_cast<ompi_coll_base_nbc_request_t*>(handle));
    }
    static int start_all(size_t count, ompi_request_t** handles) noexcept;
    static int on_free(ompi_request_t** handle) noexcept;

    void activate();
    void on_ended(const std::exception_ptr& failure) noexcept override;

    stall::Ledger& ledger() { return starts_ ? starts_->ledger() : invocation_.communicator().nonblocking_calls(); }

    Invocation invocation_;
    stall::Signature signature_;
    std::function<void()> epilogue_;
    std::unique_ptr<WatchedLedger> starts_;
    std::unique_ptr<Communicator::OwnQueue> own_queue_;
};

}  // namespace yuba::mca::coll

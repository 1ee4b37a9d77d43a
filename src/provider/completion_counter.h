#pragma once

#include <rdma/fi_eq.h>

#include <atomic>

#include "provider/domain.h"

namespace yuba::provider {

// Counts operations that have succeeded, and those that have failed. Reading it makes progress on the whole domain.
class CompletionCounter final : public Object<CompletionCounter, fid_cntr> {
public:
    static int open(fid_domain* domain, fi_cntr_attr* attributes, fid_cntr** result, void* context);

    [[nodiscard]] const Domain& domain() const { return *domain_; }

    // From any thread.
    void note(int error) { ++(error == 0 ? successes_ : failures_); }

private:
    using Value = std::atomic<uint64_t> CompletionCounter::*;

    CompletionCounter(Domain& domain, void* context);

    template <Value value>
    static uint64_t read(fid_cntr* handle);
    template <Value value>
    static int add(fid_cntr* handle, uint64_t amount);
    template <Value value>
    static int set(fid_cntr* handle, uint64_t amount);
    static int await(fid_cntr* handle, uint64_t threshold, int milliseconds);

    bool poll();

    static fi_ops_cntr counter_operations;

    Dependence<Domain> domain_;
    std::atomic<uint64_t> successes_ = 0;
    std::atomic<uint64_t> failures_ = 0;
    std::atomic<uint64_t> failures_seen_ = 0;  // by a wait or by the application
};

// A counter, if one is bound.
struct Tally {
    Dependence<CompletionCounter> counter;

    void note(int error = 0) const {
        if (counter) counter->note(error);
    }
};

}  // namespace yuba::provider

#pragma once

#include <rdma/fi_eq.h>

#include <atomic>
#include <boost/circular_buffer.hpp>
#include <optional>
#include <vector>

#include "endpoint/endpoint.h"
#include "provider/completion_counter.h"
#include "provider/domain.h"

namespace yuba::provider {

struct Completion {
    fi_cq_tagged_entry entry{};  // every other format is a prefix of this one
    fi_addr_t source = FI_ADDR_NOTAVAIL;
    size_t overflow = 0;  // bytes lost to truncation
    int error = 0;
};

// Successes and errors in one queue, in the order they came about. It grows as needed, whatever size was asked for.
class CompletionQueue final : public Object<CompletionQueue, fid_cq> {
public:
    static int open(fid_domain* domain, fi_cq_attr* attributes, fid_cq** result, void* context);

    [[nodiscard]] const Domain& domain() const { return *domain_; }

    // Reading the queue makes progress on the engine, from now until `detach`.
    void attach(endpoint::Endpoint& engine);
    void detach(endpoint::Endpoint& engine) { std::erase(engines_, &engine); }

    void push(const Completion& completion) {
        if (completions_.full()) grow();
        completions_.push_back(completion);
    }

private:
    CompletionQueue(Domain& domain, size_t entry_size, void* context);

    static ssize_t read(fid_cq* handle, void* entries, size_t count);
    static ssize_t read_from(fid_cq* handle, void* entries, size_t count, fi_addr_t* sources);
    static ssize_t read_error(fid_cq* handle, fi_cq_err_entry* entry, uint64_t flags);
    static ssize_t await(fid_cq* handle, void* entries, size_t count, const void* threshold, int milliseconds);
    static ssize_t await_from(fid_cq* handle, void* entries, size_t count, fi_addr_t* sources, const void* threshold,
                              int milliseconds);
    static int signal(fid_cq* handle);

    [[gnu::cold]] void grow();

    struct Poll {
        ssize_t result;
        bool found_work;
    };
    Poll poll(void* entries, size_t count, fi_addr_t* sources);
    ssize_t take(std::byte* entries, size_t count, fi_addr_t* sources);

    static fi_ops_cq queue_operations;

    Dependence<Domain> domain_;
    size_t entry_size_;
    boost::circular_buffer<Completion> completions_;
    std::vector<endpoint::Endpoint*> engines_;
    std::atomic<bool> is_signalled_ = false;
};

// Where the operations of one direction of an endpoint report, and which of them do.
struct Reporting {
    Dependence<CompletionQueue> queue;
    uint64_t default_flags = 0;  // of the calls that take none
    uint64_t forced_flags = 0;   // FI_COMPLETION, unless the queue was bound for selective completion

    // The flags in effect for a call that passes `given`.
    [[nodiscard]] uint64_t flags(std::optional<uint64_t> given) const {
        return given.value_or(default_flags) | forced_flags;
    }

    // A failure is reported even if no completion was wanted, unless there is no context to tell it by.
    void report(const Completion& completion, uint64_t flags) const {
        const bool is_due =
            (flags & FI_COMPLETION) != 0 || (completion.error != 0 && completion.entry.op_context != nullptr);
        if (is_due && queue) queue->push(completion);
    }
};

// libfabric's number for how an operation ended; 0 for success.
inline int error_number(endpoint::Status status) {
    switch (status) {
        case endpoint::Status::ok: return 0;
        case endpoint::Status::truncated: return FI_ETRUNC;
        case endpoint::Status::cancelled: return FI_ECANCELED;
        case endpoint::Status::peer_lost: return FI_EHOSTUNREACH;
        case endpoint::Status::refused: return FI_EACCES;
    }
    return FI_EOTHER;
}

inline uint64_t flag_of(endpoint::Space space) { return space == endpoint::Space::tagged ? FI_TAGGED : FI_MSG; }

}  // namespace yuba::provider

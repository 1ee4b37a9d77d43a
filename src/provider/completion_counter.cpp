#include "provider/completion_counter.h"

#include "host/idle.h"
#include "provider/waiting.h"

namespace yuba::provider {

template <CompletionCounter::Value value>
uint64_t CompletionCounter::read(fid_cntr* handle) {
    CompletionCounter& self = of(handle);
    self.poll();
    const uint64_t count = self.*value;
    if (value == &CompletionCounter::failures_) self.failures_seen_ = count;
    return count;
}

template <CompletionCounter::Value value>
int CompletionCounter::add(fid_cntr* handle, uint64_t amount) {
    of(handle).*value += amount;
    return 0;
}

template <CompletionCounter::Value value>
int CompletionCounter::set(fid_cntr* handle, uint64_t amount) {
    of(handle).*value = amount;
    if (value == &CompletionCounter::failures_ && amount == 0) of(handle).failures_seen_ = 0;
    return 0;
}

constinit fi_ops_cntr CompletionCounter::counter_operations = operations<fi_ops_cntr>([](auto& table) {
    table.read = callback<read<&CompletionCounter::successes_>>;
    table.readerr = callback<read<&CompletionCounter::failures_>>;
    table.add = callback<add<&CompletionCounter::successes_>>;
    table.adderr = callback<add<&CompletionCounter::failures_>>;
    table.set = callback<set<&CompletionCounter::successes_>>;
    table.seterr = callback<set<&CompletionCounter::failures_>>;
    table.wait = callback<await>;
});

CompletionCounter::CompletionCounter(Domain& domain, void* context)
    : Object(FI_CLASS_CNTR, context), domain_(depend_on(domain)) {
    ops = &counter_operations;
}

int CompletionCounter::open(fid_domain* domain, fi_cntr_attr* attributes, fid_cntr** result, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (attributes->events != FI_CNTR_EVENTS_COMP || !is_internal_wait(attributes->wait_obj)) return -FI_ENOSYS;
    if (attributes->flags != 0) return -FI_EBADFLAGS;
    *result = new CompletionCounter(Domain::of(domain), context);
    return 0;
}

bool CompletionCounter::poll() {
    const bool found_work = domain_->progress();
    host::note_poll(found_work);
    return found_work;
}

// A failure ends the wait even if it came before the call, unless the application knows of it.
int CompletionCounter::await(fid_cntr* handle, uint64_t threshold, int milliseconds) {
    CompletionCounter& self = of(handle);
    const uint64_t known_failures = self.failures_seen_;
    const auto is_over = [&] { return self.successes_ >= threshold || self.failures_ != known_failures; };
    const auto look = [&] {
        const bool found_work = self.poll();
        return Look{is_over(), found_work};
    };
    if (!is_over() && !wait_for(milliseconds, look)) return -FI_ETIMEDOUT;
    if (self.successes_ >= threshold) return 0;
    self.failures_seen_ = self.failures_.load();
    return -FI_EAVAIL;
}

}  // namespace yuba::provider

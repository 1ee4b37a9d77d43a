#include "provider/completion_queue.h"

#include <algorithm>
#include <cstring>

#include "host/idle.h"
#include "provider/waiting.h"

namespace yuba::provider {
namespace {

constexpr size_t initial_capacity = 256;

size_t entry_size_of(fi_cq_format format) {
    switch (format) {
        case FI_CQ_FORMAT_CONTEXT: return sizeof(fi_cq_entry);
        case FI_CQ_FORMAT_MSG: return sizeof(fi_cq_msg_entry);
        case FI_CQ_FORMAT_DATA: return sizeof(fi_cq_data_entry);
        case FI_CQ_FORMAT_TAGGED: return sizeof(fi_cq_tagged_entry);
        default: return 0;
    }
}

}  // namespace

constinit fi_ops_cq CompletionQueue::queue_operations = operations<fi_ops_cq>([](auto& table) {
    table.read = callback<read>;
    table.readfrom = callback<read_from>;
    table.readerr = callback<read_error>;
    table.sread = callback<await>;
    table.sreadfrom = callback<await_from>;
    table.signal = callback<signal>;
    table.strerror = callback<describe_error<fid_cq>>;
});

CompletionQueue::CompletionQueue(Domain& domain, size_t entry_size, void* context)
    : Object(FI_CLASS_CQ, context),
      domain_(depend_on(domain)),
      entry_size_(entry_size),
      completions_(initial_capacity) {
    ops = &queue_operations;
}

int CompletionQueue::open(fid_domain* domain, fi_cq_attr* attributes, fid_cq** result, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (attributes->format == FI_CQ_FORMAT_UNSPEC) attributes->format = FI_CQ_FORMAT_CONTEXT;
    const size_t entry_size = entry_size_of(attributes->format);
    if (entry_size == 0 || !is_internal_wait(attributes->wait_obj)) return -FI_ENOSYS;
    if ((attributes->flags & ~FI_AFFINITY) != 0) return -FI_EBADFLAGS;
    *result = new CompletionQueue(Domain::of(domain), entry_size, context);
    return 0;
}

void CompletionQueue::attach(endpoint::Endpoint& engine) {
    if (std::ranges::count(engines_, &engine) == 0) engines_.push_back(&engine);
}

void CompletionQueue::grow() { completions_.set_capacity(2 * completions_.capacity()); }

ssize_t CompletionQueue::read(fid_cq* handle, void* entries, size_t count) {
    return read_from(handle, entries, count, nullptr);
}

ssize_t CompletionQueue::read_from(fid_cq* handle, void* entries, size_t count, fi_addr_t* sources) {
    return of(handle).poll(entries, count, sources).result;
}

CompletionQueue::Poll CompletionQueue::poll(void* entries, size_t count, fi_addr_t* sources) {
    bool found_work = false;
    auto lock = domain_->lock();
    for (endpoint::Endpoint* engine : engines_) found_work |= engine->progress();
    const ssize_t result = take(static_cast<std::byte*>(entries), count, sources);
    lock = {};  // not held while yielding

    found_work |= result > 0;
    host::note_poll(found_work);
    return {result, found_work};
}

ssize_t CompletionQueue::take(std::byte* entries, size_t count, fi_addr_t* sources) {
    if (completions_.empty()) return -FI_EAGAIN;
    if (completions_.front().error != 0) return -FI_EAVAIL;
    size_t taken = 0;
    for (; taken < count && !completions_.empty() && completions_.front().error == 0; ++taken) {
        const Completion& completion = completions_.front();
        if (entry_size_ == sizeof completion.entry) [[likely]] {
            reinterpret_cast<fi_cq_tagged_entry*>(entries)[taken] = completion.entry;
        } else {
            std::memcpy(entries + taken * entry_size_, &completion.entry, entry_size_);
        }
        if (sources != nullptr) sources[taken] = completion.source;
        completions_.pop_front();
    }
    return static_cast<ssize_t>(taken);
}

ssize_t CompletionQueue::read_error(fid_cq* handle, fi_cq_err_entry* entry, uint64_t /*flags*/) {
    CompletionQueue& queue = of(handle);
    const auto lock = queue.domain_->lock();
    if (queue.completions_.empty() || queue.completions_.front().error == 0) return -FI_EAGAIN;

    // Field by field: the structure's length depends on the version that the application was built for.
    const Completion& failure = queue.completions_.front();
    std::memcpy(entry, &failure.entry, sizeof failure.entry);
    entry->olen = failure.overflow;
    entry->err = entry->prov_errno = failure.error;
    if (queue.domain_->api_version() < FI_VERSION(1, 5) || std::exchange(entry->err_data_size, 0) == 0) {
        entry->err_data = nullptr;
    }
    queue.completions_.pop_front();
    return 1;
}

ssize_t CompletionQueue::await(fid_cq* handle, void* entries, size_t count, const void* threshold, int milliseconds) {
    return await_from(handle, entries, count, nullptr, threshold, milliseconds);
}

ssize_t CompletionQueue::await_from(fid_cq* handle, void* entries, size_t count, fi_addr_t* sources,
                                    const void* /*threshold*/, int milliseconds) {
    CompletionQueue& queue = of(handle);
    Poll last{};
    wait_for(milliseconds, [&] {
        last = queue.poll(entries, count, sources);
        return Look{last.result != -FI_EAGAIN || queue.is_signalled_.exchange(false), last.found_work};
    });
    return last.result;
}

int CompletionQueue::signal(fid_cq* handle) {
    of(handle).is_signalled_ = true;
    return 0;
}

}  // namespace yuba::provider

#include "provider/event_queue.h"

#include <algorithm>
#include <chrono>

namespace yuba::provider {

constinit fi_ops_eq EventQueue::queue_operations = operations<fi_ops_eq>([](auto& table) {
    table.read = callback<read>;
    table.readerr = Refusal<FI_EAGAIN>();
    table.write = callback<write>;
    table.sread = callback<await>;
    table.strerror = callback<describe_error<fid_eq>>;
});

EventQueue::EventQueue(Fabric& fabric, void* context) : Object(FI_CLASS_EQ, context), fabric_(depend_on(fabric)) {
    ops = &queue_operations;
}

int EventQueue::open(fid_fabric* fabric, fi_eq_attr* attributes, fid_eq** result, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (!is_internal_wait(attributes->wait_obj)) return -FI_ENOSYS;
    *result = new EventQueue(Fabric::of(fabric), context);
    return 0;
}

ssize_t EventQueue::write(fid_eq* handle, uint32_t kind, const void* bytes, size_t size, uint64_t /*flags*/) {
    EventQueue& queue = of(handle);
    const auto* first = static_cast<const std::byte*>(bytes);
    const std::scoped_lock lock(queue.mutex_);
    queue.events_.push_back({kind, {first, first + size}});
    queue.written_.notify_all();
    return static_cast<ssize_t>(size);
}

ssize_t EventQueue::read(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, uint64_t flags) {
    return await(handle, kind, bytes, size, 0, flags);
}

ssize_t EventQueue::await(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, int milliseconds, uint64_t flags) {
    EventQueue& queue = of(handle);
    const auto has_event = [&] { return !queue.events_.empty(); };
    std::unique_lock lock(queue.mutex_);
    if (milliseconds < 0) queue.written_.wait(lock, has_event);
    if (milliseconds > 0) queue.written_.wait_for(lock, std::chrono::milliseconds(milliseconds), has_event);
    if (!has_event()) return -FI_EAGAIN;

    const Event& event = queue.events_.front();
    if (event.bytes.size() > size) return -FI_ETOOSMALL;
    *kind = event.kind;
    std::ranges::copy(event.bytes, static_cast<std::byte*>(bytes));
    const ssize_t length = std::ssize(event.bytes);
    if ((flags & FI_PEEK) == 0) queue.events_.pop_front();
    return length;
}

}  // namespace yuba::provider

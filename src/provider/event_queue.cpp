#include "provider/event_queue.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <chrono>
#include <span>

namespace yuba::provider {

constinit fi_ops_eq EventQueue::queue_operations = operations<fi_ops_eq>([](auto& table) {
    table.read = callback<read>;
    table.readerr = Refusal<FI_EAGAIN>();
    table.write = callback<write>;
    table.sread = callback<await>;
    table.strerror = callback<describe_error<fid_eq>>;
});

constinit fi_ops EventQueue::object_operations = operations<fi_ops>([](auto& table) {
    table.close = callback<close>;
    table.control = callback<control>;
});

EventQueue::EventQueue(Fabric& fabric, fi_wait_obj wait, void* context)
    : Object(FI_CLASS_EQ, context, &object_operations), fabric_(depend_on(fabric)) {
    ops = &queue_operations;
    if (wait != FI_WAIT_FD) return;
    signal_ = Descriptor::checked("create an event counter",
                                  [] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE); });
}

int EventQueue::open(fid_fabric* fabric, fi_eq_attr* attributes, fid_eq** result, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (!is_internal_wait(attributes->wait_obj) && attributes->wait_obj != FI_WAIT_FD) return -FI_ENOSYS;
    *result = new EventQueue(Fabric::of(fabric), attributes->wait_obj, context);
    return 0;
}

int EventQueue::control(fid_t handle, int command, void* argument) {
    const EventQueue& queue = of(handle);
    if (command != FI_GETWAIT || !queue.signal_) return -FI_ENOSYS;
    *static_cast<int*>(argument) = queue.signal_.get();
    return 0;
}

int EventQueue::try_wait(fid_fabric* /*fabric*/, fid_t* objects, int count) {
    for (fid_t object : std::span(objects, count)) {
        if (object->fclass != FI_CLASS_EQ || !of(object).signal_) return -FI_EINVAL;
        const std::scoped_lock lock(of(object).mutex_);
        if (!of(object).events_.empty()) return -FI_EAGAIN;
    }
    return 0;
}

ssize_t EventQueue::write(fid_eq* handle, uint32_t kind, const void* bytes, size_t size, uint64_t /*flags*/) {
    EventQueue& queue = of(handle);
    const auto* first = static_cast<const std::byte*>(bytes);
    const std::scoped_lock lock(queue.mutex_);
    queue.events_.push_back({kind, {first, first + size}});
    if (queue.signal_) eventfd_write(queue.signal_.get(), 1);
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
    if ((flags & FI_PEEK) != 0) return length;
    queue.events_.pop_front();
    if (eventfd_t one = 0; queue.signal_) eventfd_read(queue.signal_.get(), &one);
    return length;
}

}  // namespace yuba::provider

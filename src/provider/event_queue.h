#pragma once

#include <rdma/fi_eq.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "base/descriptor.h"
#include "provider/fabric.h"

namespace yuba::provider {

// Control calls all finish at once, so the only events are those that the application writes.
class EventQueue final : public Object<EventQueue, fid_eq> {
public:
    static int open(fid_fabric* fabric, fi_eq_attr* attributes, fid_eq** result, void* context);
    // Serves fi_trywait: only event queues have a descriptor to wait on.
    static int try_wait(fid_fabric* fabric, fid_t* objects, int count);

private:
    struct Event {
        uint32_t kind;
        std::vector<std::byte> bytes;
    };

    EventQueue(Fabric& fabric, fi_wait_obj wait, void* context);

    static int control(fid_t handle, int command, void* argument);
    static ssize_t write(fid_eq* handle, uint32_t kind, const void* bytes, size_t size, uint64_t flags);
    static ssize_t read(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, uint64_t flags);
    static ssize_t await(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, int milliseconds, uint64_t flags);

    static fi_ops object_operations;
    static fi_ops_eq queue_operations;

    Dependence<Fabric> fabric_;
    std::mutex mutex_;
    std::condition_variable written_;
    std::deque<Event> events_;
    Descriptor signal_;  // with FI_WAIT_FD: counts the events
};

}  // namespace yuba::provider

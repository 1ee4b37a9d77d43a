#pragma once

#include <rdma/fi_eq.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "provider/fabric.h"

namespace yuba::provider {

// Control calls all finish at once, so the only events are those that the application writes.
class EventQueue final : public Object<EventQueue, fid_eq> {
public:
    static int open(fid_fabric* fabric, fi_eq_attr* attributes, fid_eq** result, void* context);

private:
    struct Event {
        uint32_t kind;
        std::vector<std::byte> bytes;
    };

    EventQueue(Fabric& fabric, void* context);

    static ssize_t write(fid_eq* handle, uint32_t kind, const void* bytes, size_t size, uint64_t flags);
    static ssize_t read(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, uint64_t flags);
    static ssize_t await(fid_eq* handle, uint32_t* kind, void* bytes, size_t size, int milliseconds, uint64_t flags);

    static fi_ops_eq queue_operations;

    Dependence<Fabric> fabric_;
    std::mutex mutex_;
    std::condition_variable written_;
    std::deque<Event> events_;
};

}  // namespace yuba::provider

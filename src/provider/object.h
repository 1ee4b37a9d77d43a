#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_eq.h>

#include <atomic>
#include <memory>
#include <string_view>

#include "provider/callback.h"

namespace yuba::provider {

// The base of the fabric object `Self`, which the application knows by its `Handle`, such as a fid_cq.
template <typename Self, typename Handle>
class Object : public Handle {
public:
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;

    static Self& of(Handle* handle) { return static_cast<Self&>(*handle); }
    static Self& of(fid_t handle) { return of(reinterpret_cast<Handle*>(handle)); }

    // The objects that depend on this one, which cannot be closed before them.
    std::atomic<int> dependants = 0;

protected:
    Object(size_t object_class, void* context, fi_ops* table = &close_only) : Handle{} {
        this->fid = {object_class, context, table};
    }
    ~Object() = default;

    static int close(fid_t handle) {
        Self& self = of(handle);
        if (self.dependants != 0) return -FI_EBUSY;
        delete &self;
        return 0;
    }

private:
    static constinit inline auto close_only = operations<fi_ops>([](auto& table) { table.close = callback<close>; });
};

struct EndDependence {
    void operator()(auto* object) const { --object->dependants; }
};

// A pointer that keeps its object from being closed.
template <typename Target>
using Dependence = std::unique_ptr<Target, EndDependence>;

template <typename Target>
Dependence<Target> depend_on(Target& target) {
    ++target.dependants;
    return Dependence<Target>(&target);
}

// Copies as much as fits, and always ends it with a null.
inline const char* copy_text(std::string_view text, char* buffer, size_t size) {
    if (size != 0) buffer[text.copy(buffer, size - 1)] = '\0';
    return buffer;
}

// Serves fi_cq_strerror and fi_eq_strerror: the provider's own error numbers are libfabric's.
template <typename Queue>
const char* describe_error(Queue* /*queue*/, int error, const void* /*error_data*/, char* buffer, size_t size) {
    const char* text = fi_strerror(error);
    return buffer != nullptr && size != 0 ? copy_text(text, buffer, size) : text;
}

// Whether waiting of this kind is left to the provider, with no descriptor or condition variable to hand out.
inline bool is_internal_wait(fi_wait_obj wait) {
    return wait == FI_WAIT_NONE || wait == FI_WAIT_UNSPEC || wait == FI_WAIT_YIELD;
}

}  // namespace yuba::provider

#pragma once

#include <boost/pool/pool.hpp>
#include <new>
#include <utility>

namespace yuba {

// Objects of one type, made and destroyed in a few instructions. Not thread-safe. Objects that are still alive when the
// pool goes lose their memory without being destroyed.
template <typename T>
class Pool {
public:
    template <typename... Args>
    T& create(Args&&... args) {
        void* place = memory_.malloc();
        if (place == nullptr) [[unlikely]]
            throw std::bad_alloc();
        return *new (place) T(std::forward<Args>(args)...);
    }

    void destroy(T& object) {
        object.~T();
        memory_.free(&object);
    }

private:
    static_assert(alignof(T) <= alignof(std::max_align_t));
    static constexpr size_t first_batch = 64;
    static constexpr size_t largest_batch = 4096;

    boost::pool<> memory_{sizeof(T), first_batch, largest_batch};
};

}  // namespace yuba

#include "base/descriptor.h"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <unordered_set>

#include "base/error.h"

namespace yuba {
namespace {

struct Registry {
    std::mutex mutex;
    std::unordered_set<int> open;
};

Registry& registry();

void close_all_in_child() {
    for (const int fd : registry().open) close(fd);
    registry().open.clear();
    registry().mutex.unlock();
}

Registry& registry() {
    // Never destroyed: background threads may still run while the process exits.
    static Registry* const instance = [] {
        auto* created = new Registry;
        pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); }, close_all_in_child);
        return created;
    }();
    return *instance;
}

}  // namespace

Descriptor Descriptor::from(const std::function<int()>& open) {
    Descriptor descriptor;
    const std::scoped_lock lock(registry().mutex);
    descriptor.fd_ = open();
    if (descriptor) registry().open.insert(descriptor.fd_);
    return descriptor;
}

Descriptor Descriptor::checked(const char* action, const std::function<int()>& open) {
    Descriptor descriptor = from(open);
    yuba::checked(descriptor.get(), action);
    return descriptor;
}

Descriptor::~Descriptor() {
    if (fd_ < 0) return;
    const std::scoped_lock lock(registry().mutex);
    if (registry().open.erase(fd_) != 0) close(fd_);
}

}  // namespace yuba

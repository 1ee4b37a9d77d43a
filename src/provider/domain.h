#pragma once

#include <rdma/fi_domain.h>

#include <mutex>
#include <unordered_map>
#include <vector>

#include "provider/fabric.h"

namespace yuba::provider {

class MemoryRegion;
class Target;

class Domain final : public Object<Domain, fid_domain> {
public:
    static int open(fid_fabric* fabric, fi_info* info, fid_domain** result, void* context);

    // Guards the domain's endpoints, queues and address vectors. Under FI_THREAD_DOMAIN the application does that.
    [[nodiscard]] std::unique_lock<std::mutex> lock() {
        return is_shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
    }

    [[nodiscard]] uint32_t api_version() const { return fabric_->api_version; }
    [[nodiscard]] bool has_remote_memory() const { return has_remote_memory_; }
    [[nodiscard]] bool has_mode(int mr_mode) const { return (mr_mode_ & mr_mode) != 0; }

    // Takes the lock and polls every endpoint. Returns whether anything happened.
    bool progress();

    // These need the lock. Every region is exposed by every endpoint; `add` fails if its key is taken.
    [[nodiscard]] bool add(const MemoryRegion& memory);
    void remove(const MemoryRegion& memory);
    void add(Target& target);
    void remove(Target& target);
    uint64_t fresh_key() { return ++last_key_; }

private:
    Domain(Fabric& fabric, const fi_info& info, void* context);

    Dependence<Fabric> fabric_;
    bool is_shared_;
    bool has_remote_memory_;
    int mr_mode_;
    std::mutex mutex_;
    std::vector<Target*> targets_;
    std::unordered_map<uint64_t, const MemoryRegion*> regions_;  // by key
    uint64_t last_key_ = 0;
};

}  // namespace yuba::provider

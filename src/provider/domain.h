#pragma once

#include <rdma/fi_domain.h>

#include <mutex>

#include "provider/fabric.h"

namespace yuba::provider {

class Domain final : public Object<Domain, fid_domain> {
public:
    static int open(fid_fabric* fabric, fi_info* info, fid_domain** result, void* context);

    // Guards the domain's endpoints, queues and address vectors. Under FI_THREAD_DOMAIN the application does that.
    [[nodiscard]] std::unique_lock<std::mutex> lock() {
        return is_shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
    }

    [[nodiscard]] uint32_t api_version() const { return fabric_->api_version; }

private:
    Domain(Fabric& fabric, fi_threading threading, void* context);

    Dependence<Fabric> fabric_;
    bool is_shared_;
    std::mutex mutex_;
};

}  // namespace yuba::provider

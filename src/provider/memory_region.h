#pragma once

#include <rdma/fi_domain.h>

#include "endpoint/access.h"
#include "provider/completion_counter.h"

namespace yuba::provider {

// Local buffers need no registration, so only a region with a remote right does more than remember its key.
class MemoryRegion final : public Object<MemoryRegion, fid_mr> {
public:
    static fi_ops_mr registration_operations;

    [[nodiscard]] const endpoint::Region& region() const { return region_; }
    // From any thread.
    void note_write() const {
        if (CompletionCounter* counter = writes_) counter->note(0);
    }

private:
    MemoryRegion(Domain& domain, void* context);

    static int register_pieces(fid_t domain, const iovec* pieces, size_t count, uint64_t access, uint64_t offset,
                               uint64_t key, uint64_t flags, fid_mr** result, void* context);
    static int register_block(fid_t domain, const void* base, size_t size, uint64_t access, uint64_t offset,
                              uint64_t key, uint64_t flags, fid_mr** result, void* context);
    static int register_described(fid_t domain, const fi_mr_attr* region, uint64_t flags, fid_mr** result);
    static int close(fid_t handle);
    static int bind(fid_t handle, fid_t other, uint64_t flags);
    static int control(fid_t handle, int command, void* argument);

    static fi_ops object_operations;

    Dependence<Domain> domain_;
    endpoint::Region region_;
    bool is_remote_ = false;
    Dependence<CompletionCounter> counter_;
    std::atomic<CompletionCounter*> writes_ = nullptr;  // the same, for the background threads
};

}  // namespace yuba::provider

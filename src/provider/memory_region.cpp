#include "provider/memory_region.h"

#include "provider/info.h"

namespace yuba::provider {

constinit fi_ops_mr MemoryRegion::registration_operations = operations<fi_ops_mr>([](auto& table) {
    table.reg = callback<register_block>;
    table.regv = callback<register_pieces>;
    table.regattr = callback<register_described>;
});

constinit fi_ops MemoryRegion::object_operations = operations<fi_ops>([](auto& table) {
    table.close = callback<close>;
    table.bind = callback<bind>;
    table.control = callback<control>;
});

MemoryRegion::MemoryRegion(Domain& domain, void* context)
    : Object(FI_CLASS_MR, context, &object_operations), domain_(depend_on(domain)) {}

int MemoryRegion::register_pieces(fid_t domain, const iovec* pieces, size_t count, uint64_t access, uint64_t offset,
                                  uint64_t key, uint64_t flags, fid_mr** result, void* context) {
    Domain& owner = Domain::of(domain);
    const bool is_remote = owner.has_remote_memory() && (access & target_caps) != 0;
    if (count > (is_remote ? 1 : iov_limit)) return -FI_EINVAL;
    if ((flags & ~FI_RMA_EVENT) != 0) return -FI_EBADFLAGS;

    std::unique_ptr<MemoryRegion> self(new MemoryRegion(owner, context));
    const auto lock = owner.lock();
    self->key = owner.has_mode(FI_MR_PROV_KEY) ? owner.fresh_key() : key;
    if (is_remote) {
        const iovec piece = count != 0 ? pieces[0] : iovec{};
        self->region_ = {
            .base = static_cast<std::byte*>(piece.iov_base),
            .size = piece.iov_len,
            .address = owner.has_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<uintptr_t>(piece.iov_base) : offset,
            .readable = (access & FI_REMOTE_READ) != 0,
            .writable = (access & FI_REMOTE_WRITE) != 0};
        self->is_remote_ = true;
        if (!owner.add(*self)) return -FI_ENOKEY;
    }
    *result = self.release();
    return 0;
}

int MemoryRegion::register_block(fid_t domain, const void* base, size_t size, uint64_t access, uint64_t offset,
                                 uint64_t key, uint64_t flags, fid_mr** result, void* context) {
    const iovec piece{const_cast<void*>(base), size};
    return register_pieces(domain, &piece, 1, access, offset, key, flags, result, context);
}

int MemoryRegion::register_described(fid_t domain, const fi_mr_attr* region, uint64_t flags, fid_mr** result) {
    if (region == nullptr) return -FI_EINVAL;
    return register_pieces(domain, region->mr_iov, region->iov_count, region->access, region->offset,
                           region->requested_key, flags, result, region->context);
}

int MemoryRegion::close(fid_t handle) {
    if (MemoryRegion& self = of(handle); self.is_remote_) {
        const auto lock = self.domain_->lock();
        self.domain_->remove(self);
    }
    return Object::close(handle);
}

int MemoryRegion::bind(fid_t handle, fid_t other, uint64_t flags) {
    MemoryRegion& self = of(handle);
    if (other->fclass != FI_CLASS_CNTR || self.counter_) return -FI_EINVAL;
    if (flags != FI_REMOTE_WRITE) return -FI_EBADFLAGS;
    CompletionCounter& counter = CompletionCounter::of(other);
    if (&counter.domain() != self.domain_.get()) return -FI_EDOMAIN;
    self.counter_ = depend_on(counter);
    self.writes_ = &counter;
    return 0;
}

// A region is enabled from the start.
int MemoryRegion::control(fid_t /*handle*/, int command, void* /*argument*/) {
    return command == FI_ENABLE ? 0 : -FI_ENOSYS;
}

}  // namespace yuba::provider

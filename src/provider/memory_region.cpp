#include "provider/memory_region.h"

#include "provider/domain.h"
#include "provider/info.h"

namespace yuba::provider {
namespace {

class MemoryRegion final : public Object<MemoryRegion, fid_mr> {
public:
    MemoryRegion(Domain& domain, uint64_t requested_key, void* context)
        : Object(FI_CLASS_MR, context), domain_(depend_on(domain)) {
        key = requested_key;
    }

private:
    Dependence<Domain> domain_;
};

int register_pieces(fid_t domain, const iovec* /*pieces*/, size_t count, uint64_t /*access*/, uint64_t /*offset*/,
                    uint64_t key, uint64_t flags, fid_mr** result, void* context) {
    if (count > iov_limit) return -FI_EINVAL;
    if (flags != 0) return -FI_EBADFLAGS;
    *result = new MemoryRegion(Domain::of(domain), key, context);
    return 0;
}

int register_block(fid_t domain, const void* base, size_t size, uint64_t access, uint64_t offset, uint64_t key,
                   uint64_t flags, fid_mr** result, void* context) {
    const iovec piece{const_cast<void*>(base), size};
    return register_pieces(domain, &piece, 1, access, offset, key, flags, result, context);
}

int register_described(fid_t domain, const fi_mr_attr* region, uint64_t flags, fid_mr** result) {
    return register_pieces(domain, region->mr_iov, region->iov_count, region->access, region->offset,
                           region->requested_key, flags, result, region->context);
}

}  // namespace

constinit fi_ops_mr registration_operations = operations<fi_ops_mr>([](auto& table) {
    table.reg = callback<register_block>;
    table.regv = callback<register_pieces>;
    table.regattr = callback<register_described>;
});

}  // namespace yuba::provider

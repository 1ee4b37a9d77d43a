#include "provider/domain.h"

#include "provider/address_vector.h"
#include "provider/completion_queue.h"
#include "provider/endpoint.h"
#include "provider/memory_region.h"

namespace yuba::provider {
namespace {

constinit auto domain_operations = operations<fi_ops_domain>([](auto& table) {
    table.av_open = callback<AddressVector::open>;
    table.cq_open = callback<CompletionQueue::open>;
    table.endpoint = callback<Endpoint::open>;
});

}  // namespace

Domain::Domain(Fabric& fabric, fi_threading threading, void* context)
    : Object(FI_CLASS_DOMAIN, context), fabric_(depend_on(fabric)), is_shared_(threading != FI_THREAD_DOMAIN) {
    ops = &domain_operations;
    mr = &registration_operations;
}

int Domain::open(fid_fabric* fabric, fi_info* info, fid_domain** result, void* context) {
    if (info == nullptr || info->domain_attr == nullptr) return -FI_EINVAL;
    *result = new Domain(Fabric::of(fabric), info->domain_attr->threading, context);
    return 0;
}

}  // namespace yuba::provider

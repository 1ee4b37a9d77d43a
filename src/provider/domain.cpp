#include "provider/domain.h"

#include "provider/address_vector.h"
#include "provider/atomics.h"
#include "provider/completion_queue.h"
#include "provider/endpoint.h"
#include "provider/info.h"
#include "provider/memory_region.h"

namespace yuba::provider {
namespace {

constinit auto domain_operations = operations<fi_ops_domain>([](auto& table) {
    table.av_open = callback<AddressVector::open>;
    table.cq_open = callback<CompletionQueue::open>;
    table.cntr_open = callback<CompletionCounter::open>;
    table.query_atomic = callback<query_atomic>;
    table.endpoint = callback<Endpoint::open>;
});

}  // namespace

Domain::Domain(Fabric& fabric, const fi_info& info, void* context)
    : Object(FI_CLASS_DOMAIN, context),
      fabric_(depend_on(fabric)),
      is_shared_(info.domain_attr->threading != FI_THREAD_DOMAIN),
      has_remote_memory_((info.caps & memory_caps) != 0),
      mr_mode_(info.domain_attr->mr_mode == basic_mr_mode ? FI_MR_VIRT_ADDR | FI_MR_PROV_KEY
                                                          : info.domain_attr->mr_mode) {
    ops = &domain_operations;
    mr = &MemoryRegion::registration_operations;
}

int Domain::open(fid_fabric* fabric, fi_info* info, fid_domain** result, void* context) {
    if (info == nullptr || info->domain_attr == nullptr) return -FI_EINVAL;
    *result = new Domain(Fabric::of(fabric), *info, context);
    return 0;
}

bool Domain::progress() {
    const auto held = lock();
    bool found_work = false;
    for (Target* target : targets_) found_work |= target->engine().progress();
    return found_work;
}

bool Domain::add(const MemoryRegion& memory) {
    if (!regions_.emplace(memory.key, &memory).second) return false;
    for (Target* target : targets_) target->expose(memory);
    return true;
}

void Domain::remove(const MemoryRegion& memory) {
    regions_.erase(memory.key);
    for (Target* target : targets_) target->conceal(memory);
}

void Domain::add(Target& target) {
    targets_.push_back(&target);
    for (const auto& entry : regions_) target.expose(*entry.second);
}

void Domain::remove(Target& target) {
    std::erase(targets_, &target);
    for (const auto& entry : regions_) target.conceal(*entry.second);
}

}  // namespace yuba::provider

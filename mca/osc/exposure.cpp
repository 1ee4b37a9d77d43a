#include "osc/exposure.h"

#include "osc/failure.h"

namespace yuba::mca::osc {

Exposure::~Exposure() {
    for (const uint64_t address : addresses_) endpoint_.conceal(key_, address);
}

void Exposure::add(const endpoint::Region& region) {
    if (region.size == 0) {
        empty_addresses_.insert(region.address);
    } else if (region.size <= PTRDIFF_MAX && endpoint_.expose(key_, region)) {
        addresses_.insert(region.address);
    } else {
        throw Failure(MPI_ERR_RMA_ATTACH, "cannot attach {} bytes at {:#x}: {}", static_cast<ptrdiff_t>(region.size),
                      region.address, region.size > PTRDIFF_MAX ? "the size is negative" : "some are attached already");
    }
}

void Exposure::remove(uint64_t address) {
    if (empty_addresses_.extract(address)) return;
    if (addresses_.erase(address) == 0) throw Failure(MPI_ERR_BASE, "no memory is attached at {:#x}", address);
    endpoint_.conceal(key_, address);
}

}  // namespace yuba::mca::osc

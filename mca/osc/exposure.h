#pragma once

#include <set>

#include "endpoint/endpoint.h"

namespace yuba::mca::osc {

// The regions that an endpoint exposes under one key, for as long as this lasts.
class Exposure {
public:
    Exposure(endpoint::Endpoint& endpoint, uint64_t key) : endpoint_(endpoint), key_(key) {}
    Exposure(const Exposure&) = delete;
    Exposure& operator=(const Exposure&) = delete;
    ~Exposure();

    // Each throws a Failure if the program is at fault.
    void add(const endpoint::Region& region);
    void remove(uint64_t address);

private:
    endpoint::Endpoint& endpoint_;
    uint64_t key_;
    std::set<uint64_t> addresses_;
    std::multiset<uint64_t> empty_addresses_;  // of regions without bytes, which the endpoint need not know
};

}  // namespace yuba::mca::osc

#include "schedule/network.h"

#include "schedule/cabling.h"
#include "schedule/memory.h"

namespace yuba::schedule {

Network::Network(const topology::Fabric* fabric, std::vector<Site> sites, topology::Faults faults)
    : fabric_(fabric), sites_(std::move(sites)), faults_(std::move(faults)) {}

Network::~Network() = default;

const Cabling& Network::cabling() const {
    if (!cabling_) cabling_ = std::make_unique<Cabling>(fabric_, sites_, faults_);
    return *cabling_;
}

Memory& Network::memory() const {
    if (!memory_) memory_ = std::make_unique<Memory>();
    return *memory_;
}

}  // namespace yuba::schedule

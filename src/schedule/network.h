#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "topology/fabric.h"

namespace yuba::schedule {

struct Site {
    uint64_t host = 0;                     // equal for those that share memory
    std::optional<topology::NodeId> node;  // in the fabric, if it is there
};

class Cabling;
struct Memory;

// The nodes of a collective and the links between them. Making one is quick: what takes work is found on first use,
// and kept. One thread uses it at a time.
class Network {
public:
    // `fabric` is null on a plain network. Several nodes may have one site. `faults` add to the known ones.
    Network(const topology::Fabric* fabric, std::vector<Site> sites, topology::Faults faults = {});
    ~Network();

    [[nodiscard]] int size() const { return static_cast<int>(sites_.size()); }
    [[nodiscard]] const topology::Fabric* fabric() const { return fabric_; }
    [[nodiscard]] const Site& site(int node) const { return sites_[node]; }

    [[nodiscard]] const Cabling& cabling() const;
    [[nodiscard]] Memory& memory() const;

private:
    const topology::Fabric* fabric_;
    std::vector<Site> sites_;
    topology::Faults faults_;
    mutable std::unique_ptr<const Cabling> cabling_;
    mutable std::unique_ptr<Memory> memory_;
};

}  // namespace yuba::schedule

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "topology/fabric.h"

namespace yuba::schedule {

struct Site {
    uint64_t host = 0;                     // equal for those that share memory
    std::optional<topology::NodeId> node;  // in the fabric, if it is there
};

// The nodes of a collective and the links between them. Making one is quick. One thread uses it at a time.
class Network {
public:
    // `fabric` is null on a plain network. Several nodes may have one site.
    Network(const topology::Fabric* fabric, std::vector<Site> sites) : fabric_(fabric), sites_(std::move(sites)) {}

    [[nodiscard]] int size() const { return static_cast<int>(sites_.size()); }
    [[nodiscard]] const topology::Fabric* fabric() const { return fabric_; }

private:
    const topology::Fabric* fabric_;
    std::vector<Site> sites_;
};

}  // namespace yuba::schedule

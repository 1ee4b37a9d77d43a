#pragma once

#include <array>
#include <string_view>

#include "base/error.h"
#include "topology/cost_model.h"
#include "topology/virtual_torus.h"

// What common patterns of messages cost, with one rank on each node of a virtual torus.
namespace yuba::topology {

enum class Pattern { halo, alltoall, allreduce, ring_allreduce, broadcast };
inline constexpr std::array<std::string_view, 5> pattern_names = {"halo", "alltoall", "allreduce", "ring-allreduce",
                                                                  "broadcast"};

inline constexpr uint64_t max_predicted_hops = 200'000'000;
inline constexpr uint64_t max_predicted_bytes = uint64_t{1} << 36;

class PatternTooLarge : public Error {
public:
    using Error::Error;
};

// Throws PatternTooLarge if routing the pattern would take more than max_predicted_hops. It routes nothing itself.
void refuse_if_too_large(const Fabric& fabric, Pattern pattern, const VirtualTorus& ranks);
// The same, for what can be told before the ranks are placed.
void refuse_if_too_large(const Fabric& fabric, Pattern pattern);

// `bytes` is the size of each message, or of the vector for an allreduce. Throws if two ranks have no route.
Estimate predict(const Router& router, const Faults& faults, const CostModel& model, Pattern pattern,
                 const VirtualTorus& ranks, uint64_t bytes);

// The same grid with no placement: ranks take the nodes of the largest connected part in the order listed.
VirtualTorus in_listed_order(const Router& router, const Faults& faults, const Grid& grid);

}  // namespace yuba::topology

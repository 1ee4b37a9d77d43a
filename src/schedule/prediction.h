#pragma once

#include <array>
#include <string_view>

#include "base/error.h"
#include "schedule/choice.h"
#include "schedule/traffic.h"
#include "topology/cost_model.h"
#include "topology/virtual_torus.h"

// What common patterns of messages cost, with one rank on each node of a virtual torus.
namespace yuba::schedule {

// A halo and a ring allreduce are a program's own messages. The rest are collectives, as a job would schedule them.
enum class Pattern {
    halo,
    alltoall,
    allreduce,
    ring_allreduce,
    broadcast,
    reduce,
    allgather,
    reduce_scatter,
    gather,
    scatter,
    scan,
};
inline constexpr auto pattern_names =
    std::to_array<std::string_view>({"halo", "alltoall", "allreduce", "ring-allreduce", "broadcast", "reduce",
                                     "allgather", "reduce-scatter", "gather", "scatter", "scan"});

inline constexpr uint64_t max_predicted_hops = 200'000'000;
inline constexpr uint64_t max_predicted_bytes = uint64_t{1} << 36;

class PatternTooLarge : public Error {
public:
    using Error::Error;
};

// Throws PatternTooLarge if it is plain, before any ranks are placed, that routing the pattern would take more than
// max_predicted_hops.
void refuse_if_too_large(const topology::Fabric& fabric, Pattern pattern);

struct Prediction {
    std::optional<Algorithm> algorithm;
    topology::Estimate estimate;
};

// `bytes` is the size of the vector, or of each block or message. Sums are taken to be of floating-point numbers.
class Predictor {
public:
    // Keeps the references.
    Predictor(const topology::Router& router, const topology::Faults& faults, const topology::VirtualTorus& ranks,
              const Settings& settings);

    // Routes nothing itself.
    void refuse_if_too_large(Pattern pattern, uint64_t bytes) const;
    // The `model` prices the schedule, but has no say in it. Throws if two ranks have no route.
    [[nodiscard]] Prediction predict(Pattern pattern, uint64_t bytes, const topology::CostModel& model) const;

private:
    [[nodiscard]] std::optional<Method> method_for(Pattern pattern, uint64_t bytes) const;
    void play(Pattern pattern, uint64_t bytes, Meter& meter) const;

    const topology::Router& router_;
    const topology::Faults& faults_;
    const topology::VirtualTorus& ranks_;
    const Settings& settings_;
    Network network_;
};

// The same grid with no placement: ranks take the nodes of the largest connected part in the order listed.
topology::VirtualTorus in_listed_order(const topology::Router& router, const topology::Faults& faults,
                                       const topology::Grid& grid);

}  // namespace yuba::schedule

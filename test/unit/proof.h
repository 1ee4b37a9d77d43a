#pragma once

#include <string>

#include "rehearsal.h"
#include "schedule/planner.h"

namespace yuba::test {

// A collective as a program calls it.
struct Case {
    schedule::Collective collective{};
    size_t elements = 1;  // of the vector, or of each block
    schedule::Order order = schedule::Order::any;
    int root = 0;
    bool in_place = false;
    size_t element_size = 8;
    size_t accumulator_size = 0;
    // Where the collective allows it, blocks have sizes from nothing to twice the elements, and lie in reverse.
    bool is_ragged = false;

    [[nodiscard]] std::string text() const;
};

// The ranks of a communicator. Each has a Layout of its own, as in a job.
class Cast {
public:
    Cast(const std::vector<schedule::Seat>& seats, const topology::Fabric* fabric, const Settings& settings);

    [[nodiscard]] int size() const { return static_cast<int>(layouts_.size()); }
    [[nodiscard]] std::vector<schedule::Plan> plans_for(const Case& call) const;

    // Proves that the plans end however they are timed, with the results that MPI defines, bit for bit the same
    // wherever they should be. Throws an Error that says why not.
    [[nodiscard]] std::vector<Actor> prove(const Case& call, std::vector<schedule::Plan> plans) const;
    [[nodiscard]] std::vector<Actor> prove(const Case& call) const { return prove(call, plans_for(call)); }

private:
    std::vector<schedule::Layout> layouts_;
};

}  // namespace yuba::test

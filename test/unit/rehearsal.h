#pragma once

#include <span>

#include "symbols.h"

namespace yuba::test {

// What stands behind a step.
struct Past {
    RankSet begun{};   // the ranks that must have begun their plans
    int messages = 0;  // in its longest chain

    void join(const Past& other) {
        begun |= other.begun;
        messages = std::max(messages, other.messages);
    }
};

struct Actor {
    schedule::Plan plan;
    std::vector<int> members;  // the ranks of its host
    SymbolicMemory memory;
    std::vector<schedule::Region> writable{};  // of the output
    Past end{};
};

// Runs all ranks' plans together, by the least that a runtime promises: no send finishes before its receive has
// started. Throws an Error at a deadlock, or at anything else that plan.h forbids.
void rehearse(std::span<Actor> actors, Algebra& algebra);

}  // namespace yuba::test

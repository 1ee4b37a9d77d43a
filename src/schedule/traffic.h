#pragma once

#include "schedule/method.h"

// The rounds of messages that each algorithm makes, for the cost model.
namespace yuba::schedule {

class Meter {
public:
    // A message of a sample also stands for those that were left out.
    virtual void add(int from, int to, double bytes, double stands_for) = 0;
    // The round happens that many `times`.
    virtual void end_round(uint64_t times, bool combines) = 0;
    // Whether one host's share of an all-to-all will do.
    [[nodiscard]] virtual bool takes_samples() const = 0;

protected:
    ~Meter() = default;
};

// `bytes` are those of the vector, or of all blocks that one node has at the end or the start. A pipeline is played as
// one piece.
void play(const Network& network, const Method& method, int root, double bytes, Meter& meter);

}  // namespace yuba::schedule

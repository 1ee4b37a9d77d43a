#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "stall/letters.h"

namespace yuba::stall {

// What a rank that has waited too long found out.
struct Findings {
    std::string communicator;
    std::vector<int> job_ranks;     // of its members; negative for those of other jobs
    std::vector<Answer> answers{};  // likewise, with the rank's own
    int rank = 0;
    std::chrono::seconds waited{};
};

// A line that names the call, and one for each group of ranks that holds it up.
std::string describe(const Findings& findings);

}  // namespace yuba::stall

#pragma once

#include <string>
#include <vector>

#include "power/clock.h"

namespace yuba::power {

// What the processes of a host are doing, at one moment.
struct Activity {
    std::string occupant;  // a job, a login or disk work, in words; empty if there is none
    bool has_job = false;
    Duration processor_time{};  // that they and their dead children have used
};

// Leaves out the process that asks. The `ignored_programs` are no occupants, but their processor time counts.
Activity survey_activity(const std::vector<std::string>& ignored_programs, const std::string& proc = "/proc");

// The cores in use lately.
class LoadMeter {
public:
    LoadMeter(Duration processor_time, Time now) : used_(processor_time), since_(now) {}

    double measure(Duration processor_time, Time now);

private:
    Duration used_;
    Time since_;
    double last_load_ = 0;
};

}  // namespace yuba::power

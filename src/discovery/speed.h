#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "discovery/survey.h"
#include "topology/fabric.h"

namespace yuba::discovery {

// Finds the steady rate of a stream: the median over short stretches, so that neither the burst that a traffic shaper
// lets through at first nor a stall of a busy host counts.
class RateMeter {
public:
    using Time = std::chrono::nanoseconds;

    void arrived(Time time, size_t bytes);
    [[nodiscard]] bool has_enough() const;
    // In bits a second; 0 if too little has arrived to tell.
    [[nodiscard]] double rate() const;

private:
    Time first_{};
    Time last_{};
    Time stretch_start_{};
    size_t stretch_bytes_ = 0;
    std::vector<double> rates_;
};

using Speeds = std::map<Place, topology::BitsPerSecond>;

// Gives speeds that differ only by the noise of measuring one value, of two significant digits.
Speeds evened_out(const Speeds& measured);

}  // namespace yuba::discovery

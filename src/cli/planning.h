#pragma once

#include <string>
#include <vector>

#include "cli/fabric_options.h"
#include "topology/cost_model.h"

// What `yuba route`, `yuba check` and `yuba predict` print.
namespace yuba::cli {

struct Answer {
    std::string text;
    std::string problem{};  // if any, the command fails after printing the text
};

struct RouteOptions : FabricOptions {
    std::string from;
    std::string to;
    bool all = false;
    bool disjoint = false;
};

struct CheckOptions : FabricOptions {
    unsigned virtual_channels = topology::max_networks;
};

struct PredictOptions : FabricOptions {
    std::vector<std::string> patterns;  // by default all
    size_t dimensions = 0;              // by default 3, or fewer if the shape has fewer
    std::string job_shape;
    uint64_t bytes = 1 << 20;
    topology::CostModel model;
};

Answer answer(const RouteOptions& options);
Answer answer(const CheckOptions& options);
Answer answer(const PredictOptions& options);

}  // namespace yuba::cli

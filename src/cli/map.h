#pragma once

#include <optional>
#include <string>

#include "cli/fabric_options.h"
#include "cli/job_shape.h"

namespace yuba::cli {

struct MapOptions {
    FabricOptions machine;
    JobShapeOptions job;
    std::optional<size_t> dimensions;
    unsigned ranks_per_node = 1;
    std::optional<std::string> picture_file;
    std::optional<std::string> rankfile;
    std::optional<std::string> slurm_file;
};

// `yuba map`.
void write_map(const MapOptions& options);

}  // namespace yuba::cli

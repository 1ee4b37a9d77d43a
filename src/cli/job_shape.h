#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"
#include "topology/rank_map.h"

namespace yuba::cli {

// The options that say where a job's ranks go, which `yuba run` and `yuba map` share.
struct JobShapeOptions {
    [[nodiscard]] topology::RankOrder order() const;
    // The map of --vcoordfile, or else the grid of --job-shape with no ranks yet.
    [[nodiscard]] std::optional<topology::RankMap> read() const;

    std::optional<std::string> shape;
    std::string by_chip;
    std::string by_node;
    std::optional<std::string> vcoord_file;
};

// Hosts that would not wake.
struct DownHosts {
    std::vector<std::string> names;
    topology::Faults nodes;  // if the job has a fabric
};

// Chooses a host for every rank, and says so in mpirun's arguments and in the job. Does nothing if no option asks.
void place_job(const JobShapeOptions& options, job::Job& job, std::vector<std::string>& mpirun_arguments,
               const DownHosts& down = {});

}  // namespace yuba::cli

#pragma once

#include "cli/holds.h"
#include "cli/job_shape.h"
#include "cli/relays.h"

namespace yuba::cli {

// Does the work of place_job and choose_relay_sites on a cluster whose hosts may be asleep. It wakes and holds the
// hosts that it chooses, and chooses again around those that stay down. Throws an Error that names them if it cannot.
std::vector<RelaySite> place_and_wake(Holds& holds, const JobShapeOptions& shape, job::Job& job,
                                      std::vector<std::string>& mpirun_arguments);

}  // namespace yuba::cli

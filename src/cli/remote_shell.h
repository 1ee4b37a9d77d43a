#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/job_hosts.h"

namespace yuba::cli {

// Reaches other hosts the way mpirun would with these arguments: by srun inside a Slurm allocation, or else by ssh.
class RemoteShell {
public:
    explicit RemoteShell(std::span<const std::string> mpirun_arguments);

    // The command that runs `yuba ARGUMENTS...` on a host, joined to our standard streams.
    [[nodiscard]] std::vector<std::string> command_for(const JobHost& host,
                                                       const std::vector<std::string>& arguments) const;

private:
    bool uses_srun_;
    std::string agents_;
    std::string agent_arguments_;
};

}  // namespace yuba::cli

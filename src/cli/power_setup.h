#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/job_hosts.h"
#include "power/roll_call.h"

namespace yuba::cli {

// An empty `path` means the usual file, which need not exist.
power::Config read_power_file(const std::string& path);

// Finds hosts in the fabric that a command was given, and in that of the power file.
class PowerDirectory {
public:
    PowerDirectory(const power::Config& config, const std::optional<topology::Fabric>& given);

    [[nodiscard]] bool is_empty() const { return fabrics_.empty(); }
    // Those of the first fabric.
    [[nodiscard]] std::vector<std::string> all_hosts() const;
    [[nodiscard]] power::Target target(const std::string& name) const;

private:
    std::vector<topology::Fabric> fabrics_;
};

// Finishes the roll call, and shows on standard error how the waking goes.
void finish_with_progress(power::RollCall& roll_call);

// "a, b, c and 9 more"
std::string some_of(const std::vector<std::string>& names);

}  // namespace yuba::cli

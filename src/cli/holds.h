#pragma once

#include <map>
#include <memory>
#include <span>

#include "cli/power_setup.h"

namespace yuba::cli {

// Keeps hosts from being suspended for as long as this object, and our process, lives.
class Holds {
public:
    // Null unless the power file says that the cluster has agents. Inside an allocation, waking is Slurm's business.
    static std::unique_ptr<Holds> if_needed(const std::string& power_file,
                                            const std::optional<topology::Fabric>& fabric);
    Holds(power::Config config, std::optional<topology::Fabric> fabric);

    [[nodiscard]] bool wakes_spares() const { return config_.wake_spares; }
    // Returns once each host is held or known to be down. A host is asked only once.
    void take(std::span<const JobHost> hosts, power::RollCall::IfAsleep if_asleep);
    // Of a host that was taken; nothing if it is up.
    [[nodiscard]] std::optional<std::string> why_down(const JobHost& host) const;
    void keep_only(std::span<const JobHost> hosts);

    // Whether any other host is involved, so that `maintain` is due every second.
    [[nodiscard]] bool need_maintenance() const { return roll_call_.has_value(); }
    void maintain();

private:
    power::Config config_;
    std::optional<topology::Fabric> fabric_;
    // A job on this host alone needs neither of these, nor the key.
    std::optional<PowerDirectory> directory_;
    std::optional<power::RollCall> roll_call_;
    std::map<std::string, size_t> errands_;
};

}  // namespace yuba::cli

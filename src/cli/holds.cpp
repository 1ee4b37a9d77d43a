#include "cli/holds.h"

#include <set>

#include "cli/child.h"

namespace yuba::cli {

std::unique_ptr<Holds> Holds::if_needed(const std::string& power_file, const std::optional<topology::Fabric>& fabric) {
    power::Config config = read_power_file(power_file);
    if (!config.has_agents() || !slurm_allocation().empty()) return nullptr;
    return std::make_unique<Holds>(std::move(config), fabric);
}

Holds::Holds(power::Config config, std::optional<topology::Fabric> fabric)
    : config_(std::move(config)), fabric_(std::move(fabric)) {}

void Holds::take(std::span<const JobHost> hosts, power::RollCall::IfAsleep if_asleep) {
    for (const JobHost& host : hosts) {
        // The agent here sees our process.
        if (errands_.contains(host.name) || is_this_host(host.name)) continue;
        if (!roll_call_) {
            raise_descriptor_limit();
            directory_.emplace(config_, fabric_);
            roll_call_.emplace(config_, power::read_key(config_.key_file));
        }
        errands_[host.name] = roll_call_->add(directory_->target(host.name), power::Request::hold, if_asleep);
    }
    if (roll_call_) finish_with_progress(*roll_call_);
}

std::optional<std::string> Holds::why_down(const JobHost& host) const {
    const auto number = errands_.find(host.name);
    if (number == errands_.end()) return std::nullopt;
    const power::RollCall::Errand& errand = (*roll_call_)[number->second];
    // A host from outside the cluster may be known to ssh alone.
    if (errand.is_up() || (errand.target.addresses.empty() && errand.target.ports.empty())) return std::nullopt;
    return errand.answer->detail;
}

void Holds::keep_only(std::span<const JobHost> hosts) {
    std::set<std::string> kept;
    for (const JobHost& host : hosts) kept.insert(host.name);
    std::erase_if(errands_, [&](const auto& errand) {
        if (kept.contains(errand.first)) return false;
        roll_call_->release(errand.second);
        return true;
    });
}

void Holds::maintain() try { roll_call_->maintain(); } catch (const Error&) {
    // A network that is down for a while must not end the job. The next call tries again.
}

}  // namespace yuba::cli

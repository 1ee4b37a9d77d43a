#pragma once

#include <memory>

#include "base/settings.h"
#include "job/job.h"

namespace yuba::relay {

// This host's forwarder for one job. It listens once it is constructed, works on a thread of its own, and sleeps
// while nothing passes. When destroyed, it submits its statistics.
class Relay {
public:
    // Throws an Error, for instance if this host is not in the job's fabric. The job must outlive the relay.
    Relay(const job::Job& job, const Settings& settings);
    ~Relay();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace yuba::relay

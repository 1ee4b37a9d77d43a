#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "job/job.h"

namespace yuba::job {

// Where the processes of a job on this host leave reports: an abstract Unix socket, named after a hash of the key.
// Each end deals only with the same user.
class Mailbox {
public:
    explicit Mailbox(const Key& key);

    // Readable while reports wait.
    [[nodiscard]] int descriptor() const { return listener_.get(); }
    [[nodiscard]] std::vector<std::string> take_all() const;

    // Never blocks. False if there is no such mailbox here.
    static bool post(const Key& key, std::string_view report);

private:
    Descriptor listener_;
};

}  // namespace yuba::job

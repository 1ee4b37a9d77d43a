#pragma once

#include <algorithm>

#include "net/wiring.h"

namespace yuba::net {

// Remembers who has lately sent bulk data out of one port on a shortest path. A longer path that other hosts then laid
// through the port would gain no more than it took from them.
class Crowding {
public:
    using Hosts = std::pair<uint16_t, uint16_t>;
    static Hosts between(uint16_t one, uint16_t other) { return std::minmax(one, other); }

    void note_use(Hosts hosts, Time now) {
        if (hosts != latest_) used_by_others_at_ = used_at_;
        latest_ = hosts;
        used_at_ = now;
    }

    [[nodiscard]] bool is_used_by_others(Hosts hosts, Time now) const {
        return now < (hosts == latest_ ? used_by_others_at_ : used_at_) + memory;
    }

private:
    static constexpr std::chrono::milliseconds memory{100};

    Hosts latest_;
    Time used_at_;
    Time used_by_others_at_;
};

}  // namespace yuba::net

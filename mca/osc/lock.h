#pragma once

#include "osc/controls.h"

namespace yuba::mca::osc {

// A lock in a rank's Control, which others take without its help, in one round trip if it is free.
//
// Writers are served in the order they came. A reader lets a waiting writer go first, so that readers cannot starve
// it; but only for a while, because the writer may be waiting for a holder that is waiting for this reader.
class Lock {
public:
    Lock(const Controls& controls, int rank, size_t offset) : controls_(controls), rank_(rank), offset_(offset) {}

    void take_exclusive() const;
    void take_shared() const;
    void release_exclusive() const;
    void release_shared() const;

private:
    LockState add(const LockState& change) const { return controls_.change_lock(rank_, offset_, change); }
    template <typename Condition>
    LockState watch_until(LockState seen, Condition holds) const;

    const Controls& controls_;
    int rank_;
    size_t offset_;
};

}  // namespace yuba::mca::osc

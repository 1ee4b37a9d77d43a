#pragma once

#include <memory>
#include <span>

#include "collective/messenger.h"
#include "collective/reduction.h"
#include "schedule/gates.h"

namespace yuba::collective {

// One node's way through a schedule. `advance` is called until it returns true.
class GateRun {
public:
    // `ranks` has the rank that acts for each node.
    GateRun(Messenger& messenger, const schedule::Schedule& schedule, std::span<const int> ranks,
            const Reduction& reduction);

    bool advance();

private:
    struct Range {
        size_t offset;
        size_t size;
    };

    [[nodiscard]] Range range_of(const schedule::Transfer& transfer) const;
    [[nodiscard]] const std::byte* current(const schedule::Transfer& transfer) const;
    void start(const schedule::Step& step);
    void merge(const schedule::Step& step);

    Messenger& messenger_;
    const schedule::Schedule& schedule_;
    std::span<const int> ranks_;
    Reduction reduction_;
    size_t pass_capacity_;
    size_t done_ = 0;
    size_t step_ = 0;
    bool started_ = false;
    std::byte* landing_ = nullptr;
    std::unique_ptr<std::byte[]> scratch_;
};

}  // namespace yuba::collective

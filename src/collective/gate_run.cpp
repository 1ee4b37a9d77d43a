#include "collective/gate_run.h"

#include <algorithm>
#include <utility>

#include "base/counters.h"

namespace yuba::collective {
namespace {

using schedule::Merge;
using schedule::Step;
using schedule::Transfer;

// A long vector goes through the schedule in several passes, so that a slice is still cached when it is combined and
// sent on, and the scratch stays small.
constexpr size_t slice_capacity = 256 * 1024;

}  // namespace

GateRun::GateRun(Messenger& messenger, const schedule::Schedule& schedule, std::span<const int> ranks,
                 const Reduction& reduction)
    : messenger_(messenger),
      schedule_(schedule),
      ranks_(ranks),
      reduction_(reduction),
      pass_capacity_(slice_capacity * schedule.slices) {}

bool GateRun::advance() {
    do {
        for (; step_ < schedule_.steps.size(); ++step_) {
            const Step& step = schedule_.steps[step_];
            if (!std::exchange(started_, true)) start(step);
            if (!messenger_.is_idle()) return false;
            started_ = false;
            if (step.merge != Merge::replace) merge(step);
        }
        step_ = 0;
        done_ += pass_capacity_;
    } while (done_ < reduction_.bytes);
    return true;
}

GateRun::Range GateRun::range_of(const Transfer& transfer) const {
    const size_t element = reduction_.kernel.element_size;
    const size_t count = std::min(pass_capacity_, reduction_.bytes - done_) / element;
    const size_t first = schedule::slice_start(count, schedule_.slices, transfer.slice);
    const size_t end = schedule::slice_start(count, schedule_.slices, transfer.slice + 1);
    return {done_ + first * element, (end - first) * element};
}

const std::byte* GateRun::current(const Transfer& transfer) const {
    return (transfer.own_input ? reduction_.input : reduction_.output) + range_of(transfer).offset;
}

void GateRun::start(const Step& step) {
    if (step.receive.peer != Transfer::nobody) {
        const Range range = range_of(step.receive);
        landing_ = reduction_.output + range.offset;
        if (step.merge != Merge::replace && landing_ == current(step.receive) && range.size != 0) {
            if (!scratch_)
                scratch_ = std::make_unique_for_overwrite<std::byte[]>(std::min(slice_capacity, reduction_.bytes));
            landing_ = scratch_.get();
        }
        messenger_.start_receive(ranks_[step.receive.peer], {landing_, range.size});
    }
    if (step.send.peer != Transfer::nobody) {
        messenger_.start_send(ranks_[step.send.peer], {current(step.send), range_of(step.send).size});
        count(Counter::gate_signals);
    }
}

void GateRun::merge(const Step& step) {
    const Range range = range_of(step.receive);
    const std::byte* first = current(step.receive);
    const std::byte* second = landing_;
    if (step.merge == Merge::theirs_first) std::swap(first, second);
    reduction_.combine(reduction_.output + range.offset, first, second, range.size);
}

}  // namespace yuba::collective

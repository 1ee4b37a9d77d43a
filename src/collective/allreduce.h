#pragma once

#include <optional>

#include "collective/gate_run.h"
#include "collective/group.h"
#include "collective/long_rounds.h"
#include "collective/short_round.h"

namespace yuba::collective {

// An allreduce, or with no bytes a barrier: inside each host, then through the gates between hosts, then back inside.
// It never waits, so any thread can resume it. A group runs one at a time.
class Allreduce {
public:
    Allreduce(Group& group, const Reduction& reduction) : group_(group), reduction_(reduction) {
        if (!group.team()) return;
        if (reduction.bytes <= Notice::capacity) {
            short_round_.emplace(*group.team(), group.host_tree(), reduction_);
        } else {
            long_rounds_.emplace(group.pool(), group.team(), reduction_);
        }
    }

    // Returns true when the output is complete.
    bool advance() {
        if (phase_ == Phase::gathering) {
            if (!gather()) return false;
            phase_ = group_.leads() ? Phase::gates : Phase::spreading;
        }
        if (phase_ == Phase::gates) {
            if (!pass_gates()) return false;
            phase_ = Phase::spreading;
        }
        if (short_round_) return short_round_->descend();
        return !long_rounds_ || group_.leaders().size() == 1 || long_rounds_->broadcast();
    }

private:
    enum class Phase { gathering, gates, spreading };

    bool gather() {
        using Audience = LongRounds::Audience;
        if (short_round_) return short_round_->ascend();
        const bool one_node = group_.leaders().size() == 1;
        if (long_rounds_) return long_rounds_->reduce(one_node ? Audience::everyone : Audience::first_member);
        if (one_node && reduction_.input != reduction_.output)
            copy_bytes(reduction_.output, reduction_.input, reduction_.bytes);
        return true;
    }

    bool pass_gates() {
        if (!gates_) {
            Reduction of_node = reduction_;
            if (group_.team()) of_node.input = reduction_.output;
            gates_.emplace(group_.messenger(), group_.schedule_for(reduction_.bytes), group_.leaders(), of_node);
        }
        return gates_->advance();
    }

    Group& group_;
    Reduction reduction_;
    Phase phase_ = Phase::gathering;
    std::optional<ShortRound> short_round_;
    std::optional<LongRounds> long_rounds_;
    std::optional<GateRun> gates_;
};

}  // namespace yuba::collective

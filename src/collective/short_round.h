#pragma once

#include "base/copy.h"
#include "collective/reduction.h"
#include "collective/team.h"
#include "schedule/host_tree.h"

namespace yuba::collective {

// A vector that fits a notice goes up the host's tree and back down in one round. Each of the two halves is called
// until it returns true; between them, a single root may go to other hosts.
class ShortRound {
public:
    ShortRound(Team& team, const schedule::HostTree& tree, const Reduction& reduction)
        : team_(team), tree_(tree), reduction_(reduction), partial_(reduction.input) {
        team.begin_round();
    }

    bool ascend() {
        for (; next_ < tree_.children.size(); ++next_) {
            if (!absorb(team_.up(tree_.children[next_]))) return false;
        }
        next_ = 0;
        if (tree_.summit.size() != 1) publish(team_.up(team_.own_index()), partial_);
        return true;
    }

    // With a single root, the result must be in its output by now.
    bool descend() {
        if (tree_.parent) {
            Notice& notice = team_.down(*tree_.parent);
            if (!team_.is_posted(notice)) return false;
            copy_bytes(reduction_.output, notice.place_for(reduction_.bytes), reduction_.bytes);
        } else if (tree_.summit.size() > 1 && !meet_at_summit()) {
            return false;
        }
        if (!tree_.children.empty()) publish(team_.down(team_.own_index()), reduction_.output);
        return true;
    }

private:
    bool absorb(Notice& notice) {
        if (!team_.is_posted(notice)) return false;
        reduction_.combine(reduction_.output, partial_, notice.place_for(reduction_.bytes), reduction_.bytes);
        partial_ = reduction_.output;
        return true;
    }

    // All combine the same notices in the same order, their own included, and so get the same bits.
    bool meet_at_summit() {
        for (; next_ < tree_.summit.size(); ++next_) {
            Notice& notice = team_.up(tree_.summit[next_]);
            if (next_ == 0) {
                if (!team_.is_posted(notice)) return false;
                partial_ = notice.place_for(reduction_.bytes);
            } else if (!absorb(notice)) {
                return false;
            }
        }
        return true;
    }

    void publish(Notice& notice, const std::byte* bytes) const {
        copy_bytes(notice.place_for(reduction_.bytes), bytes, reduction_.bytes);
        team_.post(notice);
    }

    Team& team_;
    const schedule::HostTree& tree_;
    const Reduction& reduction_;
    const std::byte* partial_;
    size_t next_ = 0;
};

}  // namespace yuba::collective

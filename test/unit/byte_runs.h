#pragma once

#include <array>
#include <map>

#include "schedule/plan.h"

namespace yuba::test {

// A note on every byte of a rank's spaces, kept by runs.
template <typename Note>
class ByteRuns {
public:
    // Calls visit(offset, size, note) for runs that make up the region.
    template <typename Visit>
    void visit(schedule::Region region, const Visit& visit) {
        if (region.size == 0) return;
        Runs& runs = spaces_[static_cast<size_t>(region.space)];
        const auto end = cut(runs, region.offset + static_cast<ptrdiff_t>(region.size));
        for (auto run = cut(runs, region.offset); run != end; ++run) {
            visit(run->first, static_cast<size_t>(std::next(run)->first - run->first), run->second);
        }
    }

    void assign(schedule::Region region, const Note& note) {
        if (region.size == 0) return;
        Runs& runs = spaces_[static_cast<size_t>(region.space)];
        const auto end = cut(runs, region.offset + static_cast<ptrdiff_t>(region.size));
        const auto first = cut(runs, region.offset);
        first->second = note;
        runs.erase(std::next(first), end);
    }

private:
    using Runs = std::map<ptrdiff_t, Note>;

    static typename Runs::iterator cut(Runs& runs, ptrdiff_t offset) {
        const auto next = runs.lower_bound(offset);
        if (next != runs.end() && next->first == offset) return next;
        return runs.emplace_hint(next, offset, next == runs.begin() ? Note{} : std::prev(next)->second);
    }

    std::array<Runs, schedule::space_count> spaces_;
};

}  // namespace yuba::test

#include "schedule/lanes.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace yuba::schedule {
namespace {

bool is_transfer(const Step& step) { return step.action == Action::send || step.action == Action::receive; }

// A step that others may have to wait for.
struct Event {
    int lane;
    uint32_t number;  // of the transfer, or else of the step in its lane
    bool is_transfer;
};

// Who last wrote each byte, and who has read it since.
class Accesses {
public:
    // Calls `depend` with each event that the access must follow.
    template <typename Depend>
    void find(Region region, bool writes, Depend depend) {
        for_each_run(region, [&](const Run& run) {
            if (run.writer) depend(*run.writer);
            if (writes) std::ranges::for_each(run.readers, depend);
        });
    }

    void note(Region region, bool writes, Event event) {
        for_each_run(region, [&](Run& run) {
            if (writes) return void(run = {event, {}});
            run.readers.push_back(event);
        });
    }

private:
    struct Run {
        std::optional<Event> writer;
        std::vector<Event> readers;
    };
    using Runs = std::map<ptrdiff_t, Run>;  // each reaches to the next

    static Runs::iterator cut(Runs& runs, ptrdiff_t offset) {
        const auto next = runs.lower_bound(offset);
        if (next != runs.end() && next->first == offset) return next;
        return runs.emplace_hint(next, offset, next == runs.begin() ? Run{} : std::prev(next)->second);
    }

    template <typename Visit>
    void for_each_run(Region region, Visit visit) {
        if (region.size == 0 || region.space == Space::input || region.space == Space::shared) return;
        Runs& runs = runs_[static_cast<size_t>(region.space)];
        const auto end = cut(runs, region.offset + static_cast<ptrdiff_t>(region.size));
        for (auto run = cut(runs, region.offset); run != end; ++run) visit(run->second);
    }

    std::array<Runs, space_count> runs_;
};

class Dealer {
public:
    Dealer() : lanes_(1) { lane_numbers_[0] = 0; }

    void deal(const Step& step) {
        if (step.action == Action::await_transfer) return paced_by_.push_back({0, step.number, true});
        const int lane = lane_of(step);
        const auto depend = [&](const Event& event) { await(lane, event); };
        std::ranges::for_each(paced_by_, depend);
        paced_by_.clear();
        accesses_.find(step.first, false, depend);
        accesses_.find(step.second, false, depend);
        accesses_.find(step.target, true, depend);

        std::vector<Step>& steps = lanes_[lane];
        const Event event{lane, is_transfer(step) ? step.number : static_cast<uint32_t>(steps.size()),
                          is_transfer(step)};
        steps.push_back(step);
        accesses_.note(step.first, false, event);
        accesses_.note(step.second, false, event);
        accesses_.note(step.target, true, event);
    }

    std::vector<std::vector<Step>> lanes() && { return std::move(lanes_); }

private:
    int lane_of(const Step& step) {
        std::optional<int>& number = lane_numbers_[2 * step.strand + (step.action == Action::receive ? 1 : 0)];
        if (!number) {
            number = static_cast<int>(lanes_.size());
            lanes_.emplace_back();
        }
        return *number;
    }

    void await(int lane, const Event& event) {
        if (event.is_transfer) {
            if (event.number >= last_waiter_.size()) last_waiter_.resize(event.number + 1, -1);
            if (last_waiter_[event.number] == lane) return;
            last_waiter_[event.number] = lane;
            lanes_[lane].push_back({.action = Action::await_transfer, .number = event.number});
        } else if (event.lane != lane) {
            lanes_[lane].push_back({.action = Action::await_step, .peer = event.lane, .number = event.number});
        }
    }

    std::vector<std::vector<Step>> lanes_;
    std::array<std::optional<int>, size_t{2} * max_strands> lane_numbers_;
    Accesses accesses_;
    std::vector<Event> paced_by_;
    std::vector<int> last_waiter_;  // by transfer
};

}  // namespace

std::vector<std::vector<Step>> deal_into_lanes(std::vector<Step> written) {
    std::vector<std::vector<Step>> lanes;
    if (std::ranges::none_of(written, is_transfer)) {
        lanes.push_back(std::move(written));
        return lanes;
    }
    Dealer dealer;
    for (const Step& step : written) dealer.deal(step);
    return std::move(dealer).lanes();
}

}  // namespace yuba::schedule

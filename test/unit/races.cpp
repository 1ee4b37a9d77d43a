#include "races.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "byte_runs.h"

namespace yuba::test {
namespace {

using schedule::Action;
using schedule::Region;
using schedule::Space;
using schedule::Step;

// Vector clocks over the lanes.
class RaceFinder {
public:
    explicit RaceFinder(const schedule::Plan& plan)
        : plan_(plan),
          clocks_(plan.lanes.size(), Clock(plan.lanes.size())),
          histories_(plan.lanes.size()),
          transfers_(plan.transfers) {}

    void run() {
        for (bool moved = true; moved;) {
            moved = false;
            for (size_t lane = 0; lane < plan_.lanes.size(); ++lane) {
                while (clocks_[lane][lane] < plan_.lanes[lane].size() && try_step(lane)) moved = true;
            }
        }
    }

private:
    using Clock = std::vector<uint32_t>;  // how many steps of each lane are known to be over
    struct Moment {
        size_t lane;
        uint32_t step;
    };
    struct Touch {
        Moment start;
        std::optional<uint32_t> transfer;
    };
    struct Touches {
        std::optional<Touch> write;
        std::vector<Touch> reads;
    };
    struct Transfer {
        std::optional<Moment> start;
        std::vector<Moment> waits;
    };

    [[nodiscard]] bool is_past(size_t lane, Moment moment) const { return moment.step < clocks_[lane][moment.lane]; }

    [[nodiscard]] bool is_over(size_t lane, const Touch& touch) const {
        if (!touch.transfer) return is_past(lane, touch.start);
        return std::ranges::any_of(transfers_[*touch.transfer].waits, [&](Moment wait) { return is_past(lane, wait); });
    }

    bool try_following(size_t lane, std::optional<Moment> moment) {
        if (!moment || !is_past(moment->lane, *moment)) return false;
        const uint32_t* then = &histories_[moment->lane][moment->step * clocks_.size()];
        for (size_t other = 0; other < clocks_.size(); ++other) {
            clocks_[lane][other] = std::max(clocks_[lane][other], then[other]);
        }
        return true;
    }

    void touch(Region region, bool writes, const Touch& now) {
        const size_t lane = now.start.lane;
        if (region.size != 0 && region.space == Space::shared && (lane != 0 || now.transfer)) {
            throw Error("a parcel is used where it may be gone");
        }
        if (region.space == Space::input || region.space == Space::shared) return;
        touches_.visit(region, [&](ptrdiff_t offset, size_t /*size*/, Touches& before) {
            const auto is_done = [&](const Touch& touch) { return is_over(lane, touch); };
            if ((before.write && !is_done(*before.write)) || (writes && !std::ranges::all_of(before.reads, is_done))) {
                throw Error("step {} of lane {} touches bytes still in use, at offset {}", now.start.step, lane,
                            offset);
            }
        });
    }

    void note(const Step& step, const Touch& now) {
        for (const Region& source : {step.first, step.second}) {
            if (source.space == Space::input) continue;
            touches_.visit(source, [&](ptrdiff_t, size_t, Touches& touches) { touches.reads.push_back(now); });
        }
        touches_.assign(step.target, {now, {}});
    }

    void start_transfer(const Step& step, Moment now) {
        if (std::exchange(transfers_.at(step.number).start, now)) throw Error("a transfer starts twice");
        Moment& last = last_starts_.try_emplace({step.action, step.peer, step.strand}, now).first->second;
        if (last.lane != now.lane && !is_past(now.lane, last)) throw Error("two messages may start in either order");
        last = now;
    }

    bool try_step(size_t lane) {
        const Moment now{lane, clocks_[lane][lane]};
        const Step& step = plan_.lanes[lane][now.step];
        if (step.action == Action::await_step) {
            if (!try_following(lane, Moment{static_cast<size_t>(step.peer), step.number})) return false;
        } else if (step.action == Action::await_transfer) {
            if (!try_following(lane, transfers_.at(step.number).start)) return false;
            transfers_[step.number].waits.push_back(now);
        } else if (step.action >= Action::share && lane != 0) {
            throw Error("lane {} takes part in a round", lane);
        } else if (step.action != Action::fetch) {
            Touch access{now, std::nullopt};
            if (step.action == Action::send || step.action == Action::receive) {
                start_transfer(step, now);
                access.transfer = step.number;
            }
            touch(step.first, false, access);
            touch(step.second, false, access);
            touch(step.target, true, access);
            note(step, access);
        }
        ++clocks_[lane][lane];
        histories_[lane].insert(histories_[lane].end(), clocks_[lane].begin(), clocks_[lane].end());
        return true;
    }

    const schedule::Plan& plan_;
    std::vector<Clock> clocks_;
    std::vector<std::vector<uint32_t>> histories_;  // a lane's clocks after each step, end to end
    std::vector<Transfer> transfers_;
    std::map<std::tuple<Action, int, int>, Moment> last_starts_;
    ByteRuns<Touches> touches_;
};

}  // namespace

void refuse_races(const schedule::Plan& plan) { RaceFinder(plan).run(); }

}  // namespace yuba::test

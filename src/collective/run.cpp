#include "collective/run.h"

#include <algorithm>

#include "collective/quick_steps.h"

namespace yuba::collective {

void Run::equip() {
    if (plan_->needs_stage && team_->has_desks()) stage_ = pool_.borrow_stage(team_);
    if (plan_->scratch_size > small_scratch_.size()) {
        scratch_ = pool_.borrow_scratch(plan_->scratch_size);
        set_base(Space::scratch, scratch_.bytes.get());
    }
    for (const std::vector<Step>& steps : std::span(plan_->lanes).subspan(1)) other_lanes_.emplace_back(steps);
    transfers_.resize(plan_->transfers);
}

// Returns whether the plan has ended.
bool Run::advance_the_rest(bool& moved) {
    for (bool moves = !other_lanes_.empty(); moves; moved |= moves) {
        moves = false;
        for (Lane& lane : other_lanes_) moves |= take_steps(lane, 1);
        moves |= take_steps(first_lane_, 1);
    }
    return first_lane_.has_ended() && std::ranges::all_of(other_lanes_, &Lane::has_ended) && have_transfers_finished();
}

void Run::return_loans() {
    if (stage_) pool_.return_stage(*std::exchange(stage_, std::nullopt));
    if (scratch_.bytes) pool_.return_scratch(std::exchange(scratch_, {}));
}

// Rare among the steps that take only nanoseconds.
bool Run::take_rare_step(const Step& step) {
    const schedule::ExactSum* exact = arithmetic_->exact;
    std::byte* const target = at(step.target);
    const std::byte* const first = at(step.first);
    switch (step.action) {
        case Action::combine: arithmetic_->combiner->combine(target, first, at(step.second), step.target.size); break;
        case Action::widen: exact->widen(target, first, step.first.size / exact->number_size); break;
        case Action::round: exact->round(target, first, step.target.size / exact->number_size); break;
        case Action::send:
            transfers_[step.number].send(messenger_, step.peer, first_tag_ + step.strand, {first, step.first.size},
                                         step.is_frugal);
            break;
        case Action::receive:
            transfers_[step.number].receive(messenger_, step.peer, first_tag_ + step.strand,
                                            {target, step.target.size});
            break;
        case Action::await_transfer: return transfers_[step.number].has_finished(messenger_);
        case Action::await_step:
            return (step.peer == 0 ? first_lane_ : other_lanes_[step.peer - 1]).next >
                   &plan_->lanes[step.peer][step.number];
        case Action::release: team_->release(first_round_ + step.number); break;
        default: break;
    }
    return true;
}

bool Run::share_by_messages(const Step& step, uint64_t round) {
    if (!spill().has_sent_all_before(std::max<uint64_t>(round + 1, schedule::round_slots) - schedule::round_slots))
        return false;
    std::vector<int> ranks;
    for (const int member : plan_->audiences[step.peer]) ranks.push_back(team_->rank_of(member));
    spill().send(round, {at(step.first), step.first.size}, ranks);
    return true;
}

bool Run::fetch_message(const Step& step) {
    const std::byte* parcel = spill().receive(team_->rank_of(step.peer), step.first.size);
    set_base(Space::shared, parcel);
    return parcel != nullptr;
}

Spill& Run::spill() {
    if (!spill_) spill_ = std::make_unique<Spill>(messenger_, first_tag_ + tags_per_channel - 1);
    is_equipped_ = true;
    return *spill_;
}

bool Run::have_transfers_finished() {
    for (; finished_transfers_ < transfers_.size(); ++finished_transfers_) {
        if (!transfers_[finished_transfers_].has_finished(messenger_)) return false;
    }
    if (spill_ && !spill_->has_sent_all_before(UINT64_MAX)) return false;
    other_lanes_.clear();
    transfers_.clear();
    finished_transfers_ = 0;
    spill_.reset();
    return true;
}

void Run::prepare(endpoint::Slumber& slumber) const {
    if (first_lane_.next == first_lane_.end || !team_ || !team_->has_desks()) return;
    const Step& step = *first_lane_.next;
    if (step.action == Action::fetch) slumber.listen_to(team_->board_of(step.peer).bells);
    if (!step.opens_round) return;
    for (const int straggler : team_->find_stragglers(first_round_ + step.number))
        slumber.listen_to(team_->board_of(straggler).bells);
}

void Run::check() {
    for (Transfer& transfer : transfers_) transfer.has_finished(messenger_);
    if (team_) team_->check_members();
}

bool Run::wind_down() {
    if (team_) team_->give_up();
    bool is_quiet = !spill_ || spill_->wind_down();
    for (Transfer& transfer : transfers_) is_quiet &= transfer.wind_down(messenger_);
    if (is_quiet) return_loans();
    return is_quiet;
}

// The messenger may still use these.
void Run::abandon() {
    std::ignore = std::exchange(scratch_, {}).bytes.release();
    std::ignore = spill_.release();
    return_loans();
}

}  // namespace yuba::collective

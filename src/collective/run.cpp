#include "collective/run.h"

#include "base/copy.h"

namespace yuba::collective {

using schedule::Action;
using schedule::Shelf;
using schedule::Space;

void Run::start(const schedule::Plan& plan, const Job& job, size_t shift, size_t extent) {
    const auto whole = [](const std::vector<Step>& steps) { return Lane{steps.data(), steps.data() + steps.size()}; };
    plan_ = &plan;
    arithmetic_ = &job.arithmetic;
    collective_ = static_cast<uint8_t>(job.call.collective);
    extent_ = static_cast<uint32_t>(extent);
    first_lane_ = whole(plan.lanes.front());
    if (plan.rounds != 0) first_round_ = team_->take_rounds(plan.rounds);
    if (plan.needs_stage && team_->has_desks()) stage_ = pool_.borrow_stage(team_);
    if (plan.scratch_size > small_scratch_.size()) scratch_ = pool_.borrow_scratch(plan.scratch_size);
    set_base(Space::input, job.input, shift);
    set_base(Space::output, job.output, shift);
    set_base(Space::scratch, scratch_.bytes ? scratch_.bytes.get() : small_scratch_.data());
    if (plan.transfers == 0) return;
    for (const std::vector<Step>& steps : std::span(plan.lanes).subspan(1)) other_lanes_.push_back(whole(steps));
    transfers_.resize(plan.transfers);
}

[[gnu::flatten]] Progress Run::advance(unsigned looks) {
    bool moved = take_steps(first_lane_, transfers_.empty() ? looks : 1);
    bool has_ended = first_lane_.next == first_lane_.end;
    for (bool moves = !other_lanes_.empty(); moves; moved |= moves) {
        moves = false;
        has_ended = true;
        for (Lane& lane : other_lanes_) {
            moves |= take_steps(lane, 1);
            has_ended &= lane.next == lane.end;
        }
        moves |= take_steps(first_lane_, 1);
        has_ended &= first_lane_.next == first_lane_.end;
    }
    if (!has_ended || ((!transfers_.empty() || spill_) && !have_transfers_finished()))
        return moved ? Progress::some : Progress::none;
    if (plan_->meets_all_members && team_) team_->note_read_before(first_round_);
    end();
    return Progress::finished;
}

bool Run::take_steps(Lane& lane, unsigned looks) {
    const Step* const first = lane.next;
    while (lane.next != lane.end && take_step(*lane.next, looks)) ++lane.next;
    return lane.next != first;
}

bool Run::take_step(const Step& step, unsigned looks) {
    if (step.action == Action::share) return share(step);
    if (step.action == Action::fetch) return fetch(step, looks);
    if (step.action == Action::copy) {
        copy_bytes(at(step.target), at(step.first), step.target.size);
    } else if (step.action == Action::sum) {
        arithmetic_->exact->sum(at(step.target), at(step.first), step.number, step.target.size);
    } else if (step.action == Action::combine && arithmetic_->combiner == nullptr) {
        arithmetic_->kernel.combine(at(step.target), at(step.first), at(step.second), step.target.size);
    } else {
        return take_rare_step(step);
    }
    return true;
}

// Rare among the steps that take only nanoseconds.
[[gnu::noinline]] bool Run::take_rare_step(const Step& step) {
    const schedule::ExactSum* exact = arithmetic_->exact;
    std::byte* const target = at(step.target);
    const std::byte* const first = at(step.first);
    switch (step.action) {
        case Action::combine: arithmetic_->combiner->combine(target, first, at(step.second), step.target.size); break;
        case Action::widen: exact->widen(target, first, step.first.size / exact->number_size); break;
        case Action::round: exact->round(target, first, step.target.size / exact->number_size); break;
        case Action::send:
            transfers_[step.number].send(messenger_, step.peer, first_tag_ + step.strand, {first, step.first.size});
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

bool Run::share(const Step& step) {
    const uint64_t round = first_round_ + step.number;
    if (!team_->has_desks() || step.shelf == Shelf::none) [[unlikely]]
        return share_by_messages(step, round);
    if (step.opens_round && !team_->can_open(round)) return false;
    Notice& notice = team_->own_notice(round);
    std::byte* shelf = step.shelf == Shelf::stamp_line ? notice.beside_stamp.data() : notice.payload.data();
    if (step.shelf == Shelf::stage)
        shelf = stage_ == nullptr ? nullptr : stage_->pieces[round % schedule::round_slots].data();
    if (shelf != nullptr) [[likely]] {
        copier_.copy(shelf + step.target.offset, at(step.first), step.first.size);
    } else if (!share_by_messages(step, round)) {
        return false;
    }
    if (!step.posts_round) return true;
    if (step.shelf == Shelf::stage) notice.piece = shelf == nullptr ? Notice::no_piece : pool_.offset_of(shelf);
    notice.extent = extent_;
    team_->post(notice, stamp_of(round));
    return true;
}

[[gnu::noinline]] bool Run::share_by_messages(const Step& step, uint64_t round) {
    if (!spill().has_sent_all_before(std::max<uint64_t>(round + 1, schedule::round_slots) - schedule::round_slots))
        return false;
    std::vector<int> ranks;
    for (const int member : plan_->audiences[step.peer]) ranks.push_back(team_->rank_of(member));
    spill().send(round, {at(step.first), step.first.size}, ranks);
    return true;
}

bool Run::fetch(const Step& step, unsigned looks) {
    if (!team_->has_desks() || step.shelf == Shelf::none) [[unlikely]]
        return fetch_message(step);
    const uint64_t round = first_round_ + step.number;
    const uint64_t stamp = stamp_of(round);
    const Notice& notice = team_->notice_of(step.peer, round);
    while (notice.stamp.load(std::memory_order_acquire) != stamp) {
        if (--looks == 0) return false;
    }
    if (notice.extent != extent_) [[unlikely]]
        throw LengthMismatch(team_->rank_of(step.peer));
    const std::byte* shelf = step.shelf == Shelf::stamp_line ? notice.beside_stamp.data() : notice.payload.data();
    if (step.shelf == Shelf::stage) {
        const uint32_t piece = notice.piece;
        if (piece == Notice::no_piece) return fetch_message(step);
        if (piece > sizeof(Board) - schedule::piece_capacity) throw ProtocolError("a piece lies outside its board");
        shelf = team_->board_of(step.peer) + piece;
    }
    set_base(Space::shared, shelf, step.first.offset);
    return true;
}

[[gnu::noinline]] bool Run::fetch_message(const Step& step) {
    const std::byte* parcel = spill().receive(team_->rank_of(step.peer), step.first.size);
    set_base(Space::shared, parcel);
    return parcel != nullptr;
}

Spill& Run::spill() {
    if (!spill_) spill_ = std::make_unique<Spill>(messenger_, first_tag_ + tags_per_channel - 1);
    return *spill_;
}

[[gnu::noinline]] bool Run::have_transfers_finished() {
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

void Run::end() {
    if (team_) team_->release(team_->next_round());
    if (stage_ != nullptr) pool_.return_stage(*std::exchange(stage_, nullptr));
    if (scratch_.bytes) pool_.return_scratch(std::exchange(scratch_, {}));
}

void Run::prepare(endpoint::Slumber& slumber) const {
    if (first_lane_.next == first_lane_.end || !team_ || !team_->has_desks()) return;
    const Step& step = *first_lane_.next;
    if (step.action == Action::fetch) slumber.listen_to(team_->bells_of(step.peer));
    if (!step.opens_round) return;
    for (const int straggler : team_->find_stragglers(first_round_ + step.number))
        slumber.listen_to(team_->bells_of(straggler));
}

void Run::check() {
    for (Transfer& transfer : transfers_) transfer.has_finished(messenger_);
    if (team_) team_->check_members();
}

bool Run::wind_down() {
    if (team_) team_->give_up();
    bool is_quiet = !spill_ || spill_->wind_down();
    for (Transfer& transfer : transfers_) is_quiet &= transfer.wind_down(messenger_);
    if (is_quiet) end();
    return is_quiet;
}

// The messenger may still use these.
void Run::abandon() {
    std::ignore = std::exchange(scratch_, {}).bytes.release();
    std::ignore = spill_.release();
    end();
}

}  // namespace yuba::collective

#pragma once

#include "collective/run.h"

// The part of Run that a short collective inside a host goes through. It takes some 20 ns, so it is worth inlining.
namespace yuba::collective {

inline void Run::start(const schedule::Plan& plan, const Job& job, size_t shift, size_t extent) {
    plan_ = &plan;
    arithmetic_ = &job.arithmetic;
    collective_ = static_cast<uint8_t>(job.call.collective);
    extent_ = static_cast<uint32_t>(extent);
    first_lane_ = Lane(plan.lanes.front());
    if (plan.rounds != 0) first_round_ = team_->take_rounds(plan.rounds);
    set_base(Space::input, job.input, shift);
    set_base(Space::output, job.output, shift);
    set_base(Space::scratch, small_scratch_.data());
    is_equipped_ = plan.needs_stage || plan.transfers != 0 || plan.scratch_size > small_scratch_.size();
    if (is_equipped_) equip();
}

inline Progress Run::advance(unsigned looks) {
    bool moved = take_steps(first_lane_, plan_->transfers == 0 ? looks : 1);
    if (is_equipped_ ? !advance_the_rest(moved) : !first_lane_.has_ended())
        return moved ? Progress::some : Progress::none;
    if (plan_->rounds != 0) {
        if (plan_->meets_all_members) team_->note_read_before(first_round_);
        team_->release(team_->next_round());
    }
    if (is_equipped_) return_loans();
    return Progress::finished;
}

inline bool Run::take_steps(Lane& lane, unsigned looks) {
    const Step* next = lane.next;
    while (next != lane.end && take_step(*next, looks)) ++next;
    return std::exchange(lane.next, next) != next;
}

inline bool Run::take_step(const Step& step, unsigned looks) {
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

// Null if there is no stage to be had.
inline std::byte* Run::own_shelf(Shelf shelf, uint64_t round) const {
    if (shelf == Shelf::stage) return stage_ ? pool_.board().piece(Board::piece_number(*stage_, round)) : nullptr;
    Notice& notice = team_->own_notice(round);
    return shelf == Shelf::stamp_line ? notice.beside_stamp.data() : notice.payload.data();
}

// The next call is likely to be like this one.
inline void Run::prepare_shelf(const Step& step, uint64_t round) const {
    std::byte* shelf = own_shelf(step.shelf, round);
    if (shelf != nullptr && team_->is_known_to_be_free(round))
        OutboundCopier::prepare(shelf + step.target.offset, step.first.size);
}

inline bool Run::share(const Step& step) {
    const uint64_t round = first_round_ + step.number;
    if (!team_->has_desks() || step.shelf == Shelf::none) [[unlikely]]
        return share_by_messages(step, round);
    if (step.opens_round && !team_->can_open(round)) return false;
    if (std::byte* shelf = own_shelf(step.shelf, round)) [[likely]] {
        copiers_[step.peer % copiers_.size()].copy(shelf + step.target.offset, at(step.first), step.first.size);
    } else if (!share_by_messages(step, round)) {
        return false;
    }
    if (!step.posts_round) return true;
    Notice& notice = team_->own_notice(round);
    notice.piece = stage_ ? static_cast<uint8_t>(Board::piece_number(*stage_, round)) : Notice::no_piece;
    notice.extent = extent_;
    team_->post(round, stamp_of(round));
    if (step.shelf != Shelf::stamp_line) prepare_shelf(step, round + 1);
    return true;
}

inline bool Run::fetch(const Step& step, unsigned looks) {
    if (!team_->has_desks() || step.shelf == Shelf::none) [[unlikely]]
        return fetch_message(step);
    const uint64_t round = first_round_ + step.number;
    const uint64_t stamp = stamp_of(round);
    const Notice& notice = team_->notice_of(step.peer, round);
    while (notice.stamp.load(std::memory_order_acquire) != stamp) {
        if (--looks == 0) return false;
        pause_between_looks();
    }
    team_->prepare_next_notice();
    if (notice.extent != extent_) [[unlikely]]
        throw LengthMismatch(team_->rank_of(step.peer));
    const std::byte* shelf = step.shelf == Shelf::stamp_line ? notice.beside_stamp.data() : notice.payload.data();
    if (step.shelf == Shelf::stage) {
        const size_t piece = notice.piece;
        if (piece == Notice::no_piece) return fetch_message(step);
        if (piece > Board::stage_count * schedule::round_slots) throw ProtocolError("a piece lies outside its board");
        shelf = team_->board_of(step.peer).piece(piece);
    }
    set_base(Space::shared, shelf, step.first.offset);
    return true;
}

}  // namespace yuba::collective

#include "collective/long_rounds.h"

#include <algorithm>

#include "base/copy.h"
#include "schedule/gates.h"

namespace yuba::collective {
namespace {

constexpr size_t cache_line = 64;
// A slice is combined in runs that stay in the first-level cache while every member's share is added.
constexpr size_t run_size = 8 * 1024;

}  // namespace

LongRounds::~LongRounds() {
    if (stage_ != nullptr) pool_.return_stage(*stage_);
}

// Without a stage the notices serve, slowly but with the same result.
bool LongRounds::borrow() {
    const std::optional<Stage*> stage = pool_.borrow_stage(shared_team_);
    if (!stage) return false;
    stage_ = *stage;
    capacity_ = stage_ != nullptr ? Stage::piece_capacity : Notice::capacity;
    phase_ = Phase::starting;
    return true;
}

void LongRounds::begin_round() {
    team_.begin_round();
    piece_size_ = std::min(capacity_, reduction_.bytes - done_);
    next_ = 0;
    phase_ = Phase::awaiting_pieces;
}

std::byte* LongRounds::piece_of(int member) const {
    if (member != team_.own_index()) {
        return team_.board_of(member) + std::min<size_t>(team_.up(member).piece_offset, sizeof(Board) - piece_size_);
    }
    return stage_ != nullptr ? stage_->pieces[team_.round() % 2].data() : team_.up(member).payload.data();
}

// Whole cache lines, so that no two members write to one.
LongRounds::Slice LongRounds::slice_of(int member) const {
    const size_t lines = (piece_size_ + cache_line - 1) / cache_line;
    const auto start_of = [&](int index) {
        return std::min(piece_size_, schedule::slice_start(lines, team_.size(), index) * cache_line);
    };
    return {start_of(member), start_of(member + 1) - start_of(member)};
}

void LongRounds::announce_piece() {
    const int self = team_.own_index();
    Notice& notice = team_.up(self);
    notice.piece_offset = static_cast<uint32_t>(piece_of(self) - team_.board_of(self));
    notice.piece_capacity = static_cast<uint32_t>(capacity_);
    team_.post(notice);
}

bool LongRounds::await_all_up() {
    while (next_ < team_.size() && (next_ == team_.own_index() || team_.is_posted(team_.up(next_)))) ++next_;
    return next_ == team_.size();
}

bool LongRounds::end_pass() {
    team_.mark_pieces_read();
    done_ = 0;
    return true;
}

bool LongRounds::reduce(Audience audience) {
    if (phase_ == Phase::borrowing && !borrow()) return false;
    const bool collects = audience == Audience::everyone || team_.own_index() == 0;
    while (done_ < reduction_.bytes) {
        if (phase_ == Phase::starting) lay_out();
        if (phase_ == Phase::awaiting_pieces) {
            if (!await_all_up()) return false;
            if (done_ == 0 && !agree_on_capacity()) continue;
            combine_own_slice(collects);
        }
        if (collects && !collect()) return false;
        done_ += piece_size_;
        phase_ = Phase::starting;
    }
    return end_pass();
}

void LongRounds::lay_out() {
    begin_round();
    const Slice own = slice_of(team_.own_index());
    const size_t rest = own.offset + own.size;
    std::byte* piece = piece_of(team_.own_index());
    copy_bytes(piece, reduction_.input + done_, own.offset);
    copy_bytes(piece + rest, reduction_.input + done_ + rest, piece_size_ - rest);
    announce_piece();
}

// If one member has no stage, the first round was laid out in vain and all begin again with short pieces.
bool LongRounds::agree_on_capacity() {
    for (int member = 0; member < team_.size(); ++member) {
        if (member == team_.own_index() || team_.up(member).piece_capacity == capacity_) continue;
        capacity_ = Notice::capacity;
        phase_ = Phase::starting;
        return false;
    }
    return true;
}

void LongRounds::combine_own_slice(bool keeps_result) {
    const int self = team_.own_index();
    const Slice own = slice_of(self);
    const auto share_of = [&](int member) { return member == self ? reduction_.input + done_ : piece_of(member); };
    std::byte* result = piece_of(self);
    for (size_t at = own.offset, end = own.offset + own.size; at < end; at += run_size) {
        const size_t size = std::min(run_size, end - at);
        for (int member = 1; member < team_.size(); ++member) {
            reduction_.combine(result + at, (member == 1 ? share_of(0) : result) + at, share_of(member) + at, size);
        }
        if (keeps_result) copy_bytes(reduction_.output + done_ + at, result + at, size);
    }
    team_.post(team_.down(self));
    next_ = 1;
    phase_ = Phase::collecting;
}

// Each member starts with its neighbour, so that they do not all read from the same one.
bool LongRounds::collect() {
    for (; next_ < team_.size(); ++next_) {
        const int member = (team_.own_index() + next_) % team_.size();
        if (!team_.is_posted(team_.down(member))) return false;
        const Slice slice = slice_of(member);
        copy_bytes(reduction_.output + done_ + slice.offset, piece_of(member) + slice.offset, slice.size);
    }
    return true;
}

// The first member writes a piece while the others still read the last.
bool LongRounds::broadcast() {
    const bool leads = team_.own_index() == 0;
    while (done_ < reduction_.bytes) {
        if (phase_ == Phase::starting) {
            begin_round();
            if (leads) copy_bytes(piece_of(0), reduction_.output + done_, piece_size_);
            announce_piece();
        }
        if (leads) {
            if (!await_all_up()) return false;
            team_.post(team_.down(0));
        } else {
            if (!team_.is_posted(team_.down(0))) return false;
            copy_bytes(reduction_.output + done_, piece_of(0), piece_size_);
        }
        done_ += piece_size_;
        phase_ = Phase::starting;
    }
    return end_pass();
}

}  // namespace yuba::collective

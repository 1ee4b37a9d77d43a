#include "collective/channel.h"

#include <algorithm>

#include "collective/quick_steps.h"
#include "host/clock.h"

namespace yuba::collective {
namespace {

constexpr std::chrono::milliseconds check_period(100);
// A send to a rank that has failed in its turn may never finish.
constexpr std::chrono::seconds longest_wind_down(2);

}  // namespace

Channel::Channel(std::shared_ptr<Group> group, Messenger& messenger, int number)
    : run_(group->pool(), messenger, number * tags_per_channel), group_(std::move(group)), messenger_(messenger) {}

const Recipe& Channel::recipe_for(const schedule::Call& call) {
    std::shared_ptr<const Recipe>& recent = recent_[quick_hash(call) % recent_.size()];
    if (!recent || recent->call != call) [[unlikely]]
        renew(recent, call);
    return *recent;
}

[[gnu::noinline]] void Channel::renew(std::shared_ptr<const Recipe>& recent, const schedule::Call& call) {
    recent = group_->recipe_for(call);
}

[[gnu::flatten]] Progress Channel::start(const Job& job, unsigned looks) noexcept {
    job_ = job.call.collective == schedule::Collective::barrier ? &barrier_ : &job;
    if (state_ != State::ready) [[unlikely]]
        return advance_unready();
    try {
        start_job();
        return state_ == State::ready ? advance_job(looks) : advance_unready();
    } catch (...) {
        fail();
        return advance_unready();
    }
}

[[gnu::flatten]] Progress Channel::advance(unsigned looks) noexcept {
    if (state_ != State::ready) [[unlikely]]
        return advance_unready();
    try {
        const Progress progress = advance_job(looks);
        if (progress == Progress::none) check_if_due();
        return progress;
    } catch (...) {
        fail();
        return advance_unready();
    }
}

void Channel::start_job() {
    const Recipe& recipe = recipe_for(job_->call);
    done_ = 0;
    extent_ = recipe.extent;
    window_ = recipe.window;
    recipe.has_passes() ? start_pass() : start_plan(recipe.plan);
}

[[gnu::noinline]] void Channel::start_pass() {
    start_plan(recipe_for(schedule::pass_of(job_->call, done_, window_)).plan);
}

void Channel::start_plan(const schedule::Plan& plan) {
    if (plan.rounds != 0 && run_.team() == nullptr) [[unlikely]] {
        plan_awaiting_team_ = &plan;
        state_ = State::teamless;
        return;
    }
    for (const Counter algorithm : plan.algorithms) count(algorithm);
    if (plan.sends_to_other_hosts != 0) count(Counter::gate_signals, plan.sends_to_other_hosts);
    run_.start(plan, *job_, done_, extent_);
    done_ += window_;
}

Progress Channel::advance_job(unsigned looks) {
    const Progress progress = run_.advance(looks);
    if (progress != Progress::finished || done_ >= extent_) return progress;
    start_pass();
    return Progress::some;
}

[[gnu::noinline]] Progress Channel::advance_unready() noexcept {
    try {
        if (state_ < State::winding_down) {
            if (!seek_team()) return Progress::none;
            start_plan(*plan_awaiting_team_);
            return advance_job(1);
        }
    } catch (...) {
        fail();
    }
    if (state_ == State::winding_down && !run_.wind_down()) {
        if (Clock::now() < wind_down_deadline_) return Progress::none;
        run_.abandon();
    }
    state_ = State::failed;
    return Progress::failed;
}

bool Channel::seek_team() {
    if (state_ == State::teamless) {
        places_.resize(group_->members().size());
        places_[group_->own_member()] = group_->pool().take_desk();
        introduction_.output = reinterpret_cast<std::byte*>(places_.data());
        run_.start(group_->introduction(), introduction_, 0, 0);
        state_ = State::introducing;
    }
    if (state_ == State::introducing) {
        if (run_.advance(1) != Progress::finished) return false;
        state_ = State::seeking_boards;
    }
    if (!group_->find_boards()) return false;
    form_team();
    state_ = State::ready;
    return true;
}

void Channel::form_team() {
    const std::vector<Pool::Place> places = std::exchange(places_, {});
    const bool all_have_desks = std::ranges::max(places, {}, &Pool::Place::desk).desk < Board::desk_count;
    const uint64_t own_desk = places[group_->own_member()].desk;
    if (own_desk != Pool::Place::no_desk)
        group_->pool().expect_departures(own_desk, all_have_desks ? places.size() : 0);

    std::vector<Team::Member> members;
    members.reserve(places.size());
    for (int member = 0; member < std::ssize(places); ++member) {
        const std::shared_ptr<host::Segment>& board = group_->board_of(member);
        Desk* desk = all_have_desks ? &board->body<Board>().desks[places[member].desk] : nullptr;
        members.push_back({board, desk, group_->members()[member]});
    }
    const uint64_t first_round = std::ranges::max(places, {}, &Pool::Place::first_unused_round).first_unused_round;
    run_.join(std::make_shared<Team>(std::move(members), group_->own_member(), first_round));
}

// Notices a lost rank even if that is not the one awaited.
[[gnu::noinline]] void Channel::check_if_due() {
    const auto now = host::coarse_time();
    if (now < next_check_) return;
    // A channel that is soon gone again need never look.
    if (std::exchange(next_check_, now + check_period) != std::chrono::nanoseconds::zero()) run_.check();
}

void Channel::prepare(endpoint::Slumber& slumber) const {
    if (state_ == State::ready || state_ == State::introducing) return run_.prepare(slumber);
    slumber.only_nap();
}

[[gnu::noinline]] void Channel::fail() noexcept {
    failure_ = std::current_exception();
    state_ = State::winding_down;
    wind_down_deadline_ = Clock::now() + longest_wind_down;
}

bool Channel::prepare_for_background(const Job& job) {
    if (!group_->spans_hosts() || job.arithmetic.combiner != nullptr) return false;
    // Not through `recent_`, which holds the plan that is running.
    const std::shared_ptr<const Recipe> recipe = group_->recipe_for(job.call);
    if (recipe->has_passes()) return false;
    messenger_.meet(recipe->plan.peers);
    if (!std::exchange(has_met_members_, true) && group_->members().size() > 1) messenger_.meet(group_->members());
    return true;
}

}  // namespace yuba::collective

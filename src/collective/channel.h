#pragma once

#include <array>
#include <chrono>
#include <exception>

#include "collective/group.h"
#include "collective/run.h"

namespace yuba::collective {

// Runs a group's collectives one after another, in an order that all its ranks keep. Collectives that MPI lets
// overtake each other need different channels, whose numbers all ranks agree on. One thread uses it at a time.
//
// It forms its team as part of the first job that needs one, so nothing here ever waits.
class Channel {
public:
    Channel(std::shared_ptr<Group> group, Messenger& messenger, int number);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    // Starts the job and advances it.
    Progress start(const Job& job, unsigned looks = 1) noexcept;
    // Called until it says `finished` or `failed`. It looks so many times for a round that a member has not posted.
    Progress advance(unsigned looks = 1) noexcept;
    // Before a thread sleeps while a job is under way.
    void prepare(endpoint::Slumber& slumber) const;
    // Why a job failed. The ranks are no longer in step then, so every later job fails too.
    [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }

    // Prepares for a background thread to run the job, and returns whether one may.
    bool prepare_for_background(const Job& job);

private:
    using Clock = std::chrono::steady_clock;
    enum class State { ready, teamless, introducing, seeking_boards, winding_down, failed };

    const Recipe& recipe_for(const schedule::Call& call);
    void renew(std::shared_ptr<const Recipe>& recent, const schedule::Call& call);
    void start_job();
    void start_pass();
    void start_plan(const schedule::Plan& plan);
    Progress advance_job(unsigned looks);
    Progress advance_unready() noexcept;
    bool seek_team();
    void form_team();
    void check_if_due();
    void fail() noexcept;

    State state_ = State::ready;
    const Job* job_ = nullptr;
    std::array<std::byte, 2> barrier_bytes_{};
    const Job barrier_{{}, barrier_bytes_.data(), &barrier_bytes_[1], {find_kernel(Operator::bit_or, Number::uint8)}};
    size_t done_ = 0;  // of the job's extent, once this pass has ended
    size_t extent_ = 0;
    size_t window_ = 0;
    std::array<std::shared_ptr<const Recipe>, 16> recent_;
    Run run_;

    std::shared_ptr<Group> group_;
    Messenger& messenger_;
    std::vector<Pool::Place> places_;  // until the team is formed
    const schedule::Plan* plan_awaiting_team_ = nullptr;
    Job introduction_;
    bool has_met_members_ = false;
    std::exception_ptr failure_;
    std::chrono::nanoseconds next_check_{};
    Clock::time_point wind_down_deadline_;
};

}  // namespace yuba::collective

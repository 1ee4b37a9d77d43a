#include "osc/epochs.h"

#include <algorithm>
#include <exception>
#include <functional>

#include "common/wait.h"

namespace yuba::mca::osc {
namespace {

void require(bool is_in_turn, const char* complaint) {
    if (!is_in_turn) throw Failure(MPI_ERR_RMA_SYNC, "{}", complaint);
}

bool is_checked(int assertions) { return (assertions & MPI_MODE_NOCHECK) == 0; }

void order_loads_and_stores() { std::atomic_thread_fence(std::memory_order_seq_cst); }

// Takes every step although some fail, since other ranks wait for them, and then throws the first error.
class Perseverance {
public:
    template <typename Step>
    void take(Step step) {
        try {
            step();
        } catch (const Error&) {
            if (!error_) error_ = std::current_exception();
        }
    }

    void finish() const {
        if (error_) std::rethrow_exception(error_);
    }

private:
    std::exception_ptr error_;
};

}  // namespace

Epochs::Epochs(const Company& company, const Controls& controls, Courier* courier, int flavor)
    : company_(company), controls_(controls), courier_(courier), flavor_(flavor), targets_(company.size()) {}

void Epochs::admit_slowly(int target) {
    const AllLocked all_locked = all_locked_;
    if (all_locked == AllLocked::on_first_access) return take_share_of_all(target);
    // Open MPI's own shared windows do not check, and programs have come to rely on that.
    if (all_locked == AllLocked::no && flavor_ != MPI_WIN_FLAVOR_SHARED)
        throw Failure(MPI_ERR_RMA_SYNC, "no fence, start or lock has opened an epoch on the window's rank {}", target);
}

void Epochs::quiesce() {
    Perseverance steps;
    if (courier_ != nullptr) steps.take([this] { courier_->complete_all(Completion::remote); });
    order_loads_and_stores();
    company_.barrier();
    steps.finish();
}

void Epochs::fence(int assertions) {
    is_fenced_.store((assertions & MPI_MODE_NOSUCCEED) == 0, std::memory_order_relaxed);
    quiesce();
}

// A store in a mapped window wakes nobody.
template <typename Condition>
void Epochs::await_signal(Condition has_come) const {
    wait_until(has_come, [this](endpoint::Slumber& slumber) {
        if (courier_ == nullptr) slumber.only_nap();
    });
}

void Epochs::start(ompi_group_t* group, int assertions) {
    require(!started_targets_, "MPI_Win_start was called twice without MPI_Win_complete");
    std::vector<int> ranks = company_.ranks_of(group);
    for (const int rank : ranks) {
        Target& target = targets_[rank];
        if (is_checked(assertions)) {
            await_signal([&] {
                if (controls_.own_counter(Control::offset_of_posts(rank)) != target.posts_used) return true;
                if (courier_ != nullptr) courier_->require_alive(rank);
                return false;
            });
            ++target.posts_used;
        }
        target.is_started.store(true, std::memory_order_relaxed);
    }
    started_targets_ = std::move(ranks);
}

// The signal follows the writes, as an unlock does. It is confirmed because programs count on MPI_Win_test succeeding
// once they know that this call has returned.
void Epochs::complete() {
    require(started_targets_.has_value(), "MPI_Win_complete was called without MPI_Win_start");
    Perseverance steps;
    if (courier_ != nullptr) steps.take([this] { courier_->complete_all(Completion::local); });
    order_loads_and_stores();
    const std::vector<int> ranks = *std::exchange(started_targets_, std::nullopt);
    for (const int rank : ranks) {
        targets_[rank].is_started.store(false, std::memory_order_relaxed);
        controls_.signal_completion(rank);
    }
    if (courier_ != nullptr) steps.take([this] { courier_->complete_all(Completion::remote); });
    steps.finish();
}

void Epochs::post(ompi_group_t* group, int assertions) {
    require(!posted_origins_, "MPI_Win_post was called twice without MPI_Win_wait");
    posted_origins_ = company_.ranks_of(group);
    completions_due_ += posted_origins_->size();
    order_loads_and_stores();
    if (!is_checked(assertions)) return;
    for (const int rank : *posted_origins_) controls_.signal_post(rank, company_.rank());
}

bool Epochs::has_heard_from_all_origins() {
    require(posted_origins_.has_value(), "MPI_Win_wait or MPI_Win_test was called without MPI_Win_post");
    if (controls_.own_counter(offsetof(Control, completions)) == completions_due_) {
        posted_origins_.reset();
        return true;
    }
    if (courier_ != nullptr && !posted_origins_->empty())
        courier_->require_alive((*posted_origins_)[origins_checked_++ % posted_origins_->size()]);
    return false;
}

void Epochs::wait() {
    await_signal([this] { return has_heard_from_all_origins(); });
}

bool Epochs::test() {
    if (has_heard_from_all_origins()) return true;
    opal_progress();
    return has_heard_from_all_origins();
}

void Epochs::lock(int type, int target, int assertions) {
    Target& state = targets_[target];
    const bool is_exclusive = type == MPI_LOCK_EXCLUSIVE;
    const bool is_held = state.has_exclusive_lock || (is_exclusive && state.locks != 0);
    require(!is_held || ompi_mpi_thread_multiple, "MPI_Win_lock was called for a rank that is locked already");
    require(!is_exclusive || all_locked_ == AllLocked::no, "an exclusive lock was asked for under MPI_Win_lock_all");
    if (is_checked(assertions) && is_exclusive) {
        lock_of(target).take_exclusive();
        state.has_exclusive_lock.store(true, std::memory_order_relaxed);
    } else if (is_checked(assertions)) {
        lock_of(target).take_shared();
        ++state.shared_locks;
    }
    ++state.locks;
}

// The release follows the writes without waiting for their confirmation. Reads must be over, as the next holder may
// write at once.
void Epochs::unlock(int target) {
    Target& state = targets_[target];
    require(state.locks > 0, "MPI_Win_unlock was called for a rank that is not locked");
    Perseverance steps;
    if (courier_ != nullptr) {
        courier_->ask_for_confirmation(target);
        steps.take([&] { courier_->await(target, Completion::local); });
    }
    --state.locks;
    if (state.has_exclusive_lock) {
        state.has_exclusive_lock.store(false, std::memory_order_relaxed);
        lock_of(target).release_exclusive();
    } else if (int held = state.shared_locks; held > 0) {
        while (held > 0 && !state.shared_locks.compare_exchange_weak(held, held - 1)) continue;
        if (held > 0) lock_of(target).release_shared();
    }
    if (courier_ != nullptr) steps.take([&] { courier_->await(target, Completion::remote); });
    poll_in_passing();
    steps.finish();
}

// Calling every rank would connect all pairs. But the lock on what loads and stores can reach must be held on return.
void Epochs::lock_all(int assertions) {
    require(all_locked_ == AllLocked::no, "MPI_Win_lock_all was called twice without MPI_Win_unlock_all");
    require(std::ranges::none_of(targets_, [](const Target& state) { return state.has_exclusive_lock.load(); }),
            "MPI_Win_lock_all was called under an exclusive lock");
    all_locked_ = is_checked(assertions) ? AllLocked::on_first_access : AllLocked::unchecked;
    if (!is_checked(assertions)) return;
    if (courier_ != nullptr) return take_share_of_all(company_.rank());
    for (int rank = 0; rank < company_.size(); ++rank) take_share_of_all(rank);
}

void Epochs::take_share_of_all(int target) {
    Target& state = targets_[target];
    Share found = Share::untaken;
    const auto is_settled = [&] {
        found = Share::untaken;
        return state.share_of_all.compare_exchange_strong(found, Share::being_taken) || found == Share::held;
    };
    wait_until(is_settled, std::mem_fn(&endpoint::Slumber::only_nap));
    if (found == Share::held) return;
    try {
        lock_of(target).take_shared();
    } catch (...) {
        state.share_of_all = Share::untaken;
        throw;
    }
    state.share_of_all = Share::held;
}

void Epochs::unlock_all() {
    require(all_locked_.exchange(AllLocked::no) != AllLocked::no,
            "MPI_Win_unlock_all was called without MPI_Win_lock_all");
    Perseverance steps;
    steps.take([this] { flush_all(Completion::remote); });
    for (int rank = 0; rank < company_.size(); ++rank) {
        if (targets_[rank].share_of_all != Share::held) continue;
        targets_[rank].share_of_all = Share::untaken;
        lock_of(rank).release_shared();
    }
    steps.finish();
}

void Epochs::flush(int target, Completion completion) {
    if (courier_ != nullptr) {
        if (completion == Completion::remote) courier_->ask_for_confirmation(target);
        courier_->await(target, completion);
    }
    sync();
}

void Epochs::flush_all(Completion completion) {
    if (courier_ != nullptr) courier_->complete_all(completion);
    sync();
}

void Epochs::sync() {
    poll_in_passing();
    order_loads_and_stores();
}

// A program may wait for another rank in a loop of calls that each finish at once. That rank may need this one to
// move a message, or to give up the core.
void Epochs::poll_in_passing() {
    constexpr unsigned passes_per_poll_when_crowded = 8;
    constexpr unsigned passes_per_poll = 64;
    const unsigned passes = passes_.load(std::memory_order_relaxed) + 1;
    passes_.store(passes, std::memory_order_relaxed);
    if (passes % passes_per_poll_when_crowded != 0) return;
    if (passes % passes_per_poll == 0 || courier_ != nullptr || host::is_crowded()) opal_progress();
}

}  // namespace yuba::mca::osc

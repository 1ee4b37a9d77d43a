#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "osc/lock.h"

namespace yuba::mca::osc {

// MPI's synchronisation calls, and which ranks they let this one access. A call that is out of turn throws a Failure.
class Epochs {
public:
    // A mapped window has no courier.
    Epochs(const Company& company, const Controls& controls, Courier* courier, int flavor);

    // Before each access.
    void admit(int target) {
        const Target& state = targets_[target];
        if (is_fenced_ || state.locks != 0 || state.is_started || state.share_of_all == Share::held) [[likely]]
            return;
        admit_slowly(target);
    }

    void fence(int assertions);

    void start(ompi_group_t* group, int assertions);
    void complete();
    void post(ompi_group_t* group, int assertions);
    void wait();
    bool test();

    void lock(int type, int target, int assertions);
    void unlock(int target);
    void lock_all(int assertions);
    void unlock_all();

    void flush(int target, Completion completion);
    void flush_all(Completion completion);
    void sync();

    // Completes everything, with all ranks.
    void quiesce();

private:
    enum class Share : uint8_t { untaken, being_taken, held };
    enum class AllLocked : uint8_t { no, unchecked, on_first_access };

    struct Target {
        // Calls of MPI_Win_lock that are still open. Threads may have several, and take turns at exclusive ones.
        std::atomic<int> locks = 0;
        std::atomic<int> shared_locks = 0;
        std::atomic<bool> has_exclusive_lock = false;
        std::atomic<Share> share_of_all = Share::untaken;
        std::atomic<bool> is_started = false;
        uint32_t posts_used = 0;
    };

    void admit_slowly(int target);
    void take_share_of_all(int target);
    [[nodiscard]] Lock lock_of(int target) const { return {controls_, target, offsetof(Control, epoch_lock)}; }
    template <typename Condition>
    void await_signal(Condition has_come) const;
    bool has_heard_from_all_origins();
    void poll_in_passing();

    const Company& company_;
    const Controls& controls_;
    Courier* courier_;
    const int flavor_;
    std::vector<Target> targets_;
    std::atomic<bool> is_fenced_ = false;
    std::atomic<AllLocked> all_locked_ = AllLocked::no;
    std::optional<std::vector<int>> started_targets_;
    std::optional<std::vector<int>> posted_origins_;
    uint32_t completions_due_ = 0;
    size_t origins_checked_ = 0;
    std::atomic<unsigned> passes_ = 0;
};

}  // namespace yuba::mca::osc

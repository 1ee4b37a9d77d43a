#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/outbound_copier.h"
#include "collective/job.h"
#include "collective/pool.h"
#include "collective/spill.h"
#include "endpoint/slumber.h"

namespace yuba::collective {

// Each strand has a tag, and spilled parcels have the last.
inline constexpr int tags_per_channel = schedule::max_strands + 1;

enum class Progress { none, some, finished, failed };

// Takes the steps of one plan after another. It never waits, so any thread can resume it.
class Run {
public:
    Run(Pool& pool, Messenger& messenger, int first_tag) : pool_(pool), messenger_(messenger), first_tag_(first_tag) {}
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    // Before the first plan with rounds.
    void join(std::shared_ptr<Team> team) { team_ = std::move(team); }
    [[nodiscard]] Team* team() const { return team_.get(); }

    // The job's buffers are taken from `shift` on. Members must agree on `extent`.
    inline void start(const schedule::Plan& plan, const Job& job, size_t shift, size_t extent);
    // Looks so many times for a round that a member has not posted. Throws an Error if the plan cannot end.
    inline Progress advance(unsigned looks);

    // Says what the run waits for, other than messages.
    void prepare(endpoint::Slumber& slumber) const;
    // Throws an Error if a transfer or a member has failed, even one that no lane is waiting for.
    void check();
    // After an Error, called until it returns true: then no buffer is in use. `abandon` may cut that short.
    bool wind_down();
    void abandon();

private:
    using Action = schedule::Action;
    using Shelf = schedule::Shelf;
    using Space = schedule::Space;
    using Step = schedule::Step;
    struct Lane {
        Lane() = default;
        explicit Lane(const std::vector<Step>& steps) : next(steps.data()), end(steps.data() + steps.size()) {}
        [[nodiscard]] bool has_ended() const { return next == end; }

        const Step* next = nullptr;
        const Step* end = nullptr;
    };

    inline bool take_steps(Lane& lane, unsigned looks);
    inline bool take_step(const Step& step, unsigned looks);
    bool take_rare_step(const Step& step);
    [[nodiscard]] inline std::byte* own_shelf(Shelf shelf, uint64_t round) const;
    inline void prepare_shelf(const Step& step, uint64_t round) const;
    inline bool share(const Step& step);
    bool share_by_messages(const Step& step, uint64_t round);
    inline bool fetch(const Step& step, unsigned looks);
    bool fetch_message(const Step& step);
    bool have_transfers_finished();
    void equip();
    bool advance_the_rest(bool& moved);
    void return_loans();

    [[nodiscard]] std::byte* at(const schedule::Region& region) const {
        // Through an integer, since a base may be MPI_BOTTOM.
        return reinterpret_cast<std::byte*>(  // NOLINT(performance-no-int-to-ptr)
            bases_[static_cast<size_t>(region.space)] + region.offset);
    }
    void set_base(schedule::Space space, const std::byte* base, size_t shift = 0) {
        bases_[static_cast<size_t>(space)] = reinterpret_cast<uintptr_t>(base) + shift;
    }
    [[nodiscard]] uint64_t stamp_of(uint64_t round) const { return round << 8U | collective_; }
    Spill& spill();

    const schedule::Plan* plan_ = nullptr;
    const Arithmetic* arithmetic_ = nullptr;
    std::array<uintptr_t, schedule::space_count> bases_{};
    Lane first_lane_{};
    std::shared_ptr<Team> team_;
    uint64_t first_round_ = 0;
    uint32_t extent_ = 0;
    uint8_t collective_ = 0;
    bool is_equipped_ = false;  // with any of what follows

    std::optional<size_t> stage_;
    std::array<OutboundCopier, 8> copiers_;  // by audience, since some may share a cache with us and others not

    std::vector<Lane> other_lanes_;
    std::vector<Transfer> transfers_;
    size_t finished_transfers_ = 0;  // all before this one
    std::unique_ptr<Spill> spill_;

    Pool& pool_;
    Messenger& messenger_;
    int first_tag_;
    Pool::Scratch scratch_;
    alignas(16) std::array<std::byte, 640> small_scratch_;
};

}  // namespace yuba::collective

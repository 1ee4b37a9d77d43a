#pragma once

#include "collective/pool.h"
#include "collective/reduction.h"

namespace yuba::collective {

// A long vector crosses a host in pieces, one round each. `reduce`, and `broadcast` if needed, are each called until
// they return true.
class LongRounds {
public:
    enum class Audience { everyone, first_member };

    LongRounds(Pool& pool, const std::shared_ptr<Team>& team, const Reduction& reduction)
        : pool_(pool), shared_team_(team), team_(*team), reduction_(reduction) {}
    LongRounds(const LongRounds&) = delete;
    LongRounds& operator=(const LongRounds&) = delete;
    ~LongRounds();

    // Every member lays its piece out, combines one slice of all pieces in the members' order, and collects the other
    // slices. So all cores work, and each byte crosses between two of them twice.
    bool reduce(Audience audience);
    // From the first member's output to the others'.
    bool broadcast();

private:
    enum class Phase { borrowing, starting, awaiting_pieces, collecting };
    struct Slice {
        size_t offset;
        size_t size;
    };

    bool borrow();
    void begin_round();
    void announce_piece();
    void lay_out();
    bool await_all_up();
    bool agree_on_capacity();
    void combine_own_slice(bool keeps_result);
    bool collect();
    bool end_pass();

    [[nodiscard]] Slice slice_of(int member) const;
    [[nodiscard]] std::byte* piece_of(int member) const;

    Pool& pool_;
    const std::shared_ptr<Team>& shared_team_;
    Team& team_;
    const Reduction& reduction_;
    Stage* stage_ = nullptr;
    size_t capacity_ = 0;
    Phase phase_ = Phase::borrowing;
    size_t done_ = 0;
    size_t piece_size_ = 0;
    int next_ = 0;
};

}  // namespace yuba::collective

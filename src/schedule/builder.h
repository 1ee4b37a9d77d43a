#pragma once

#include <span>

#include "schedule/plan.h"

namespace yuba::schedule {

// Turns straight-line code into a plan. An algorithm is written as if each call took effect at once; the builder
// starts every receive as early as its region allows, and makes a step wait only for those whose bytes it overlaps.
//
// Within a strand, receives start in the order written, and so do all other steps. Calls on empty regions do nothing.
class Builder {
public:
    // Names a send or a receive.
    using Transfer = size_t;
    static constexpr Transfer no_transfer = SIZE_MAX;

    struct Round {
        uint32_t number;
        Shelf shelf;
    };

    // Aligned for any type.
    Region scratch(size_t bytes);
    // For the calls that follow. Both ends of a message must name the same strand.
    void use_strand(int strand) { strand_ = static_cast<uint8_t>(strand); }
    // For the sends that follow.
    void be_frugal(bool is_frugal) { is_frugal_ = is_frugal; }
    void note_algorithm(Counter algorithm) { plan_.algorithms.push_back(algorithm); }

    // Regions of one call are either the same or apart.
    void copy(Region target, Region source);
    void combine(Region target, Region first, Region second);
    void widen(Region accumulators, Region numbers);
    void round(Region numbers, Region accumulators);
    void sum(Region target, Region vectors);

    Transfer send(int rank, Region source);
    Transfer receive(int rank, Region target);
    // Paces a schedule: the next step also waits for that transfer to finish.
    void await(Transfer transfer);

    // All members must ask for the same rounds, with the same `bytes` for all parcels that one member shares in it.
    Round next_round(size_t bytes);
    // A member shares in rising rounds, and all of one round together. Empty parcels count here, as signals.
    void share(Round round, size_t offset, Region source, std::span<const int> audience);
    // The result holds until the next fetch.
    Region fetch(int member, Round round, size_t offset, size_t bytes);
    // For a plan that hears of some members only through others.
    void note_meeting_of_all() { plan_.meets_all_members = true; }

    [[nodiscard]] Plan finish() &&;

private:
    void add(Step step);
    void add_releases();

    Plan plan_;
    std::vector<Step> steps_;  // as written
    uint8_t strand_ = 0;
    bool is_frugal_ = false;
};

}  // namespace yuba::schedule

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/counters.h"

// One rank's part in one collective, as data. Blocking, nonblocking and persistent calls all run such a plan, and the
// tests prove it without running it.
namespace yuba::schedule {

enum class Space : uint8_t {
    input,  // never written
    output,
    scratch,
    shared,  // the parcel that the lane's last `fetch` found
};
inline constexpr size_t space_count = 4;

struct Region {
    Space space = Space::scratch;
    ptrdiff_t offset = 0;
    size_t size = 0;

    [[nodiscard]] Region part(size_t from, size_t bytes) const {
        return {space, offset + static_cast<ptrdiff_t>(from), bytes};
    }
    bool operator==(const Region&) const = default;
};

// The ranks of a host go through numbered rounds. In each, a rank may share parcels of up to a piece in all, which
// stay where they are until it comes to the same slot again.
inline constexpr uint32_t round_slots = 8;
inline constexpr size_t piece_capacity = 64 * 1024;

// Where a round's parcels lie. The further from the round's stamp, the more room there is.
// Parcels too long for any shelf go as messages.
enum class Shelf : uint8_t { stamp_line, notice, stage, none };
inline constexpr size_t stamp_line_capacity = 48;
inline constexpr size_t notice_capacity = 320;

// Messages between two ranks match in order within a strand. Strands do not hold each other up.
inline constexpr int max_strands = 63;

enum class Action : uint8_t {
    copy,     // target = first
    combine,  // target = first op second; the target may be either operand
    widen,    // target = exact accumulators that hold the numbers in first
    round,    // target = the numbers nearest to the accumulators in first
    sum,      // target = the correctly rounded sum of the `number` vectors that lie end to end in first

    send,            // starts transfer `number`, of first to rank `peer`
    receive,         // starts transfer `number`, from rank `peer` to target
    await_transfer,  // until transfer `number` has finished
    await_step,      // until lane `peer` has passed its step `number`

    // Only in lane 0. Rounds count from the plan's first, and members are the ranks of this host in rank order.
    share,    // puts first at target's offset in round `number`, for the audience `peer`
    fetch,    // awaits member `peer`'s round `number`, whose parcel at first's offset becomes Space::shared
    release,  // will read no round before `number` again; the plan's end does so for all its rounds
};

struct Step {
    Action action{};
    uint8_t strand = 0;
    Shelf shelf{};
    bool opens_round = false;  // first waits until all members have released the round that had the slot before
    bool posts_round = false;  // lets the members see the round's parcels
    bool is_frugal = false;    // a send that should take no more cables than it must, as the plans fill them all
    int peer = 0;
    uint32_t number = 0;
    Region target{};
    Region first{};
    Region second{};
};

struct Plan {
    // Each lane takes its steps in order. The plan has ended when all lanes have, and all transfers have finished.
    std::vector<std::vector<Step>> lanes;
    std::vector<std::vector<int>> audiences;  // members, each of whom fetches the parcel once
    std::vector<int> peers;                   // the ranks that it sends to or receives from, each once
    std::vector<Counter> algorithms;          // to be counted at each run
    size_t scratch_size = 0;
    uint32_t transfers = 0;
    uint32_t sends_to_other_hosts = 0;
    uint32_t rounds = 0;  // the same on all ranks of a host
    bool needs_stage = false;
    bool meets_all_members = false;  // it cannot end before every member has begun it
};

}  // namespace yuba::schedule

#pragma once

#include <optional>
#include <vector>

#include "topology/router.h"

// A round is a set of messages that start together. It takes
//
//     message latency + relay latency x (hops of its longest path - 1) + the time that its busiest link is busy
//
// since relays cut through, and the two directions of a link are independent. Rounds follow one another.
namespace yuba::topology {

struct CostModel {
    BitsPerSecond default_speed = 1'000'000'000;  // where the fabric states none
    double message_seconds = 20e-6;
    double relay_seconds = 30e-6;
};

// One direction of a cable or of a port on a switch.
struct LinkLoad {
    Port port;
    bool is_inward = false;  // from the switch to the port's host
    uint64_t bytes = 0;
    double seconds = 0;
};

struct Estimate {
    uint64_t rounds = 0;
    uint64_t messages = 0;
    uint64_t hops = 0;
    size_t longest_path = 0;
    std::optional<LinkLoad> busiest;  // over all rounds
    double seconds = 0;

    [[nodiscard]] double mean_hops() const {
        return messages == 0 ? 0 : static_cast<double>(hops) / static_cast<double>(messages);
    }
};

// Adds up the cost of a pattern, round by round.
class CostMeter {
public:
    CostMeter(const Router& router, const CostModel& model);

    void add(NodeId from, const Path& path, uint64_t bytes);
    // Ends a round, which happens that many `times`.
    void end_round(uint64_t times = 1);
    // Of the rounds that have ended.
    [[nodiscard]] const Estimate& estimate() const { return estimate_; }

private:
    struct Load {
        uint64_t in_round = 0;
        uint64_t in_all = 0;
    };

    Load& load_of(Port port, bool is_inward);
    void add_load(Port port, bool is_inward, uint64_t bytes);

    Router router_;
    CostModel model_;
    std::vector<Load> loads_;
    std::vector<std::pair<Port, bool>> used_in_round_;
    Estimate round_;
    Estimate estimate_;
};

}  // namespace yuba::topology

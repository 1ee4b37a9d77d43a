#pragma once

#include <optional>
#include <vector>

#include "topology/router.h"

// A round is a set of messages that start together. It takes
//
//     message latency + relay latency x (hops of its longest path - 1) + the time that its busiest link is busy
//
// since relays cut through, and the two directions of a link are independent. The busiest host adds its time for each
// further message, and for combining what it receives. Rounds follow one another.
//
// In a pipeline the first piece goes through all rounds, and each further one adds what it costs the link and the host
// that are busiest overall.
namespace yuba::topology {

struct CostModel {
    BitsPerSecond default_speed = 1'000'000'000;  // where the fabric states none
    double message_seconds = 20e-6;
    double relay_seconds = 30e-6;
    double combining_seconds = 0.25e-9;  // for a byte

    // The part of a message's latency for which it keeps a host's processor.
    [[nodiscard]] double handling_seconds() const { return message_seconds / 4; }
    [[nodiscard]] double seconds_a_byte(BitsPerSecond stated) const {
        return 8 / static_cast<double>(stated != 0 ? stated : default_speed);
    }
};

// Of some rounds, in seconds.
struct Cost {
    double waiting = 0;  // whatever the bytes
    double moving = 0;   // in proportion to them
    // The same two, of the link and the host that are busiest over all rounds.
    double most_handling = 0;
    double most_moving = 0;

    [[nodiscard]] Cost for_bytes_times(double factor) const {
        return {waiting, moving * factor, most_handling, most_moving * factor};
    }
    [[nodiscard]] double seconds(size_t pieces = 1) const;
    [[nodiscard]] size_t quickest_pieces() const;
};

// Adds up the cost of rounds, for hosts and links that its user numbers.
class Ledger {
public:
    Ledger(const CostModel& model, size_t hosts, size_t links);

    // A message of no hops stays inside a host.
    void add_message(size_t from, size_t to, size_t hops, double bytes);
    void occupy(size_t link, double seconds) { links_.add(link, seconds); }
    // Ends a round, which happens that many `times`. Returns whether it had any message.
    bool end_round(uint64_t times, bool combines);

    [[nodiscard]] Cost cost() const;
    [[nodiscard]] size_t busiest_link() const { return links_.largest(); }
    [[nodiscard]] double seconds_of_busiest_link() const { return links_.most(); }

private:
    class Tally {
    public:
        explicit Tally(size_t size) : in_round_(size), in_all_(size) {}

        void add(size_t index, double amount);
        // Returns the round's largest amount.
        double end_round(double times);
        [[nodiscard]] size_t largest() const { return largest_; }
        [[nodiscard]] double most() const { return in_all_[largest_]; }

    private:
        std::vector<double> in_round_;
        std::vector<double> in_all_;
        std::vector<size_t> used_in_round_;
        size_t largest_ = 0;
    };

    CostModel model_;
    Tally links_;
    Tally messages_;  // for each host, those sent and then those received
    Tally combining_;
    size_t longest_path_ = 0;
    Cost cost_;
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

// Follows each message along its path.
class CostMeter {
public:
    CostMeter(const Router& router, const CostModel& model);

    // Where a pattern is sampled, a message is counted as `stands_for` many.
    void add(NodeId from, const Path& path, double bytes, double stands_for = 1);
    void end_round(uint64_t times = 1, bool combines = false);
    // Of the rounds that have ended, as a pipeline of so many `pieces`.
    [[nodiscard]] Estimate estimate(size_t pieces = 1) const;

private:
    void occupy(Port port, bool is_inward, double bytes);

    Router router_;
    CostModel model_;
    std::vector<Port> ports_;  // by Channels::index
    Ledger ledger_;
    double messages_in_round_ = 0;
    double hops_in_round_ = 0;
    Estimate counts_;
};

}  // namespace yuba::topology

#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "power/call.h"
#include "power/magic_packet.h"
#include "power/wake_schedule.h"

namespace yuba::power {

// A host, with the ways to reach it and to wake it.
struct Target {
    std::string name;
    std::vector<host::IpAddress> addresses;
    std::vector<WakePort> ports;
};

// Puts requests to the agents of many hosts at once, wakes hosts that must answer, and keeps the holds that it gets.
class RollCall {
public:
    enum class IfAsleep { leave, wake };

    struct Errand {
        Target target;
        Request request;
        IfAsleep if_asleep;
        std::optional<Answer> answer{};  // the final one
        bool was_asleep = false;         // and was sent a packet

        // Without an agent, a host never suspends itself.
        [[nodiscard]] bool is_up() const;
    };

    RollCall(Config config, const Key& key);
    RollCall(const RollCall&) = delete;
    RollCall& operator=(const RollCall&) = delete;

    // Returns the errand's number.
    size_t add(Target target, Request request, IfAsleep if_asleep);
    [[nodiscard]] size_t size() const { return entries_.size(); }
    [[nodiscard]] const Errand& operator[](size_t number) const { return entries_[number].errand; }
    // Returns once every errand has its answer, and calls `on_progress` now and then until it does.
    void finish(const std::function<void()>& on_progress = [] {});

    void release(size_t number);
    // Takes again, without waiting, the holds that have been lost, as when an agent restarts. Call it every second.
    void maintain();

private:
    struct Entry {
        Errand errand;
        std::optional<Call> call{};
        Time next_call{};
        Time give_up = Time::max();  // on a host that is not on the schedule
        bool holds = false;
    };

    void take_turn(Time latest);
    void advance(size_t number);
    void hear(size_t number, Answer answer);
    std::optional<Answer> persist(size_t number, const Answer& answer);

    Config config_;
    Key key_;
    PacketSender sender_;
    WakeSchedule schedule_;
    std::deque<Entry> entries_;
};

}  // namespace yuba::power

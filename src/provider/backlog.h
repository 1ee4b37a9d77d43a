#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <chrono>
#include <cstddef>

#include "endpoint/operation.h"

namespace yuba::provider {

// The copies of injected messages that one peer has yet to take. They are bounded, so that a sender whose receiver
// does not keep up is held back. But the receiver may be waiting for the very message that the bound would stop, so
// one that differs from all the waiting ones gets past it: at once while the reserve lasts, and then slowly.
class Backlog {
public:
    struct Entry : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
        endpoint::Envelope envelope;
        size_t cost = 0;
    };

    bool admits(const endpoint::Envelope& envelope) {
        if (cost_ < bound) return true;
        const bool is_rationed = cost_ >= bound + reserve;
        if (is_rationed && Clock::now() < next_ration_) return false;
        const auto is_alike = [&](const Entry& waiting) {
            return waiting.envelope.key == envelope.key && waiting.envelope.space == envelope.space;
        };
        const bool differs = std::ranges::none_of(entries_, is_alike);
        if (differs && is_rationed) next_ration_ = Clock::now() + ration_interval;
        return differs;
    }

    void add(Entry& entry) {
        entries_.push_back(entry);
        cost_ += entry.cost;
    }

    void remove(Entry& entry) {
        entries_.erase(entries_.iterator_to(entry));
        cost_ -= entry.cost;
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr size_t bound = size_t{1} << 20;
    static constexpr size_t reserve = bound / 4;
    static constexpr std::chrono::milliseconds ration_interval{1};

    boost::intrusive::list<Entry, boost::intrusive::constant_time_size<false>> entries_;
    size_t cost_ = 0;  // bytes of memory
    Clock::time_point next_ration_;
};

}  // namespace yuba::provider

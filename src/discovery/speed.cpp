#include "discovery/speed.h"

#include <algorithm>
#include <span>

namespace yuba::discovery {
namespace {

using namespace std::chrono_literals;
using topology::BitsPerSecond;

constexpr auto shortest_stretch = 10ms;
constexpr size_t smallest_stretch = 64 * 1024;
constexpr size_t stretches_wanted = 10;
constexpr size_t stretches_on_a_slow_link = 4;
constexpr auto time_on_a_slow_link = 200ms;
constexpr double noise = 1.15;

double bits_per_second(size_t bytes, RateMeter::Time time) {
    return time > 0ns ? 8.0 * static_cast<double>(bytes) / std::chrono::duration<double>(time).count() : 0;
}

BitsPerSecond rounded(BitsPerSecond speed) {
    BitsPerSecond unit = 1;
    while (speed / unit >= 100) unit *= 10;
    return (speed + unit / 2) / unit * unit;
}

}  // namespace

void RateMeter::arrived(Time time, size_t bytes) {
    last_ = time;
    if (first_ == Time()) {
        first_ = stretch_start_ = time;
        return;
    }
    stretch_bytes_ += bytes;
    if (stretch_bytes_ < smallest_stretch || time - stretch_start_ < shortest_stretch) return;
    rates_.push_back(bits_per_second(stretch_bytes_, time - stretch_start_));
    stretch_start_ = time;
    stretch_bytes_ = 0;
}

bool RateMeter::has_enough() const {
    return rates_.size() >= (last_ - first_ < time_on_a_slow_link ? stretches_wanted : stretches_on_a_slow_link);
}

double RateMeter::rate() const {
    if (rates_.size() < 2) {
        const double unfinished = bits_per_second(stretch_bytes_, last_ - stretch_start_);
        return unfinished > 0 || rates_.empty() ? unfinished : rates_[0];
    }
    std::vector<double> steady(rates_.begin() + 1, rates_.end());
    std::ranges::sort(steady);
    return steady[steady.size() / 2];
}

Speeds evened_out(const Speeds& measured) {
    std::vector<std::pair<BitsPerSecond, Place>> sorted;
    for (const auto& [place, speed] : measured) sorted.emplace_back(speed, place);
    std::ranges::sort(sorted, std::greater());
    Speeds even;
    for (auto first = sorted.begin(); first != sorted.end();) {
        const auto end = std::find_if(first, sorted.end(), [&](const auto& entry) {
            return static_cast<double>(entry.first) * noise < static_cast<double>(first->first);
        });
        const std::span alike(first, end);
        for (const auto& entry : alike) even[entry.second] = rounded(alike[alike.size() / 2].first);
        first = end;
    }
    return even;
}

}  // namespace yuba::discovery

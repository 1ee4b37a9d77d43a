#include "base/counters.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/algorithms.h"

namespace yuba {
namespace {

constexpr std::array<std::string_view, counter_count> names = {"shm_messages",
                                                               "tcp_messages",
                                                               "rendezvous_messages",
                                                               "tcp_connections",
                                                               "remote_accesses",
                                                               "windows",
                                                               "mapped_windows",
                                                               "sleeps",
                                                               "naps",
                                                               "wakings",
                                                               "collectives",
                                                               "barriers",
                                                               "allreduces",
                                                               "gate_signals",
                                                               "doubling_gates",
                                                               "ring_gates",
                                                               "tree_gates",
                                                               "sliced_ring_gates",
                                                               "binomial_gates",
                                                               "virtual_tree_gates",
                                                               "disjoint_trees_gates",
                                                               "flood_gates",
                                                               "bruck_gates",
                                                               "pairwise_gates",
                                                               "direct_gates"};
static_assert(std::ranges::equal(std::span(names).last(algorithm_names.size()), algorithm_names,
                                 [](auto gates, auto algorithm) { return gates.starts_with(algorithm); }));

}  // namespace

std::array<std::atomic<uint64_t>, counter_count> counters{};

std::map<std::string, uint64_t> read_counters() {
    std::map<std::string, uint64_t> values;
    for (size_t i = 0; i < counter_count; ++i) values.emplace(names[i], counters[i].load());
    return values;
}

std::string describe_counters() {
    std::string text;
    for (size_t i = 0; i < counter_count; ++i) {
        text += fmt::format("{}{}={}", i == 0 ? "" : " ", names[i], counters[i].load());
    }
    return text;
}

}  // namespace yuba

int64_t yuba_counter(const char* name) {
    const auto* found = std::ranges::find(yuba::names, name);
    return found == yuba::names.end() ? -1 : static_cast<int64_t>(yuba::counters[found - yuba::names.begin()].load());
}

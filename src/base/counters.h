#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>

namespace yuba {

// What this process has done through Yuba.
enum class Counter {
    shm_messages,         // sent through shared memory
    tcp_messages,         // sent to other hosts
    rendezvous_messages,  // of either, those announced ahead of their data
    tcp_connections,      // put to use
    remote_accesses,      // reads, writes, updates and flushes of remote memory, as their origin
    windows,              // MPI windows opened
    mapped_windows,       // of them, those that need no messages
    sleeps,               // of a blocked thread, until an event or for a tenth of a second
    naps,                 // the same, but cut short as something else needs polling
    wakings,              // of either, those that an event ended
    collectives,          // of any kind
    barriers,
    allreduces,
    gate_signals,  // messages that collectives sent between hosts
    // Collectives between hosts, by algorithm, as each host's first rank ran them.
    doubling_gates,
    ring_gates,
    tree_gates,
    sliced_ring_gates,
    binomial_gates,
    virtual_tree_gates,
    disjoint_trees_gates,
    flood_gates,
    bruck_gates,
    pairwise_gates,
    direct_gates,
};
inline constexpr size_t counter_count = static_cast<size_t>(Counter::direct_gates) + 1;

extern std::array<std::atomic<uint64_t>, counter_count> counters;

// Not an atomic addition, which would stall every send: threads that count at the same moment may count as one.
inline void count(Counter counter, uint64_t more = 1) {
    auto& value = counters[static_cast<size_t>(counter)];
    value.store(value.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
}

std::map<std::string, uint64_t> read_counters();

// "NAME=VALUE ..." for every counter.
std::string describe_counters();

}  // namespace yuba

// The counter of that name, or -1 if there is none. Programs find this with dlsym to prove that Yuba served them.
extern "C" int64_t yuba_counter(const char* name);

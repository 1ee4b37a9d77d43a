#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/reports.h"
#include "topology/fabric.h"

namespace yuba::cli {

using Counters = std::map<std::string, uint64_t>;
void add_counters(Counters& sum, const Counters& more);

// The sum of a host's ranks and its relay.
struct HostStatistics {
    std::string name;
    bool is_complete = false;  // its relay lived to pass everything on
    job::Statistics traffic{};
    Counters counters{};

    void add(const job::Statistics& more);
};

// What `yuba run --stats` writes and `yuba report` reads.
struct RunStatistics {
    struct Event {
        double seconds = 0;
        std::string text;
    };

    double seconds = 0;
    bool succeeded = false;
    std::optional<topology::Fabric> fabric;
    std::vector<HostStatistics> hosts;
    std::vector<Event> events;
};

// What one host sent through one port, or else outside the fabric.
struct LinkTraffic {
    std::string host;
    std::optional<topology::Port> port;
    std::string interface;
    std::string to;  // a host or a switch; empty outside the fabric
    job::Traffic traffic;
};

// Those that carried anything.
std::vector<LinkTraffic> list_links(const RunStatistics& statistics);
// Summed over the hosts. `algorithms` takes those of the collectives out, under their plain names.
struct Totals {
    job::Traffic traffic;
    Counters counters;
    Counters algorithms;
};
Totals totals_of(const RunStatistics& statistics);

}  // namespace yuba::cli

#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/fabric.h"

// What the launcher tells every rank and relay of a job.
namespace yuba::job {

// The job's secret: never log it, and never put it in an argv.
using Key = std::array<unsigned char, 32>;

struct Job {
    Key key{};
    std::optional<topology::Fabric> fabric;  // with its known faults
    // Sorted. Ranks learn only of relays that listen; a relay may also learn of some that never start.
    std::vector<topology::NodeId> relays;
    bool has_launcher = false;  // `yuba run` hears what job/reports.h says; not so after `yuba env`
    bool wants_statistics = false;
    std::string placement;  // how the ranks were placed, in the words of topology's placement; empty if they were not

    // This host's node, found by name or else by address. Each process works it out for itself.
    std::optional<topology::NodeId> here;

    [[nodiscard]] bool has_relay(topology::NodeId node) const { return std::ranges::binary_search(relays, node); }
};

Key random_key();

// The job of this process, or null if it has no description. It lives as long as the process.
// Throws an Error if the environment holds a description that is damaged or from another version.
const Job* current();
// For a relay, which gets the description on its standard input. Call it before any thread calls `current`.
const Job& make_current(Job job);

// One line of ASCII, which holds the key.
std::string encode(const Job& job);
Job decode(std::string_view line);

// The variables that carry a job to its ranks. mpirun forwards them, and puts none of them on a command line.
inline constexpr std::string_view variable_prefix = "OMPI_YUBA_JOB";
std::map<std::string, std::string> as_variables(const Job& job);

std::optional<topology::NodeId> find_this_host(const topology::Fabric& fabric);
// By the name in the fabric, with or without a domain, or by the address of a port.
std::optional<topology::NodeId> find_host(const topology::Fabric& fabric, const std::string& name);

}  // namespace yuba::job

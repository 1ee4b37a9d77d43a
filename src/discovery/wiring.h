#pragma once

#include <span>
#include <string>
#include <vector>

#include "discovery/survey.h"

// Which probes to send, and what the heard ones say about cables and switches. Does no I/O.
namespace yuba::discovery {

// Interfaces that reach each other with no router between: the ends of a cable, or the ports of a switch.
struct Segment {
    std::vector<Place> working;  // each with the address that worked
    std::vector<Place> dead{};   // in its subnet, but out of reach
    bool is_switch = false;
};

struct Wiring {
    std::vector<Segment> segments;
    std::vector<Place> strays;  // in a subnet with other hosts' interfaces, but reaching none
};

// From every attachment to a few of the other hosts' addresses in its subnet.
std::vector<Contact> plan_probes(const Survey& survey);
Wiring find_wiring(const Survey& survey, std::span<const Contact> heard);

// From each stray to each other, whatever their subnets, to find where a miswired cable leads.
std::vector<Contact> plan_tracing(const Survey& survey, const Wiring& wiring);
// A sentence for each cable that is missing or leads to the wrong port, and for each other stray.
std::vector<std::string> describe_strays(const Survey& survey, const Wiring& wiring, std::span<const Contact> traced);

// Rounds of measurements that cover every working port. No host takes part twice in a round.
std::vector<std::vector<Contact>> plan_measurements(const Survey& survey, const Wiring& wiring);

}  // namespace yuba::discovery

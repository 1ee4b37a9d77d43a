#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "host/ip_address.h"

// What the hosts say of themselves, and what their probes show.
namespace yuba::discovery {

// One address of one interface.
struct Attachment {
    std::string interface;
    host::IpAddress address;
    unsigned prefix_bits;
    std::string mac;  // empty if it has none
};

struct SurveyedHost {
    std::string name;
    bool answered = false;
    uint16_t port = 0;  // at which it takes probes and calls
    std::vector<Attachment> attachments{};
};

struct Place {
    size_t host = 0;
    size_t attachment = 0;

    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// A probe or a measurement. For a probe that was heard, `to` is on the interface by which it really came in.
struct Contact {
    Place from;
    Place to;
};

struct Survey {
    std::vector<SurveyedHost> hosts;

    const Attachment& operator[](Place place) const { return hosts[place.host].attachments[place.attachment]; }
};

}  // namespace yuba::discovery

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "job/job.h"
#include "job/reports.h"

// What travels from a host to the launcher: from a rank to its host's `yuba relay`, and on by that one's output.
namespace yuba::job {

struct Announcement {
    std::string topic;
    std::string text;
};

struct Submission {
    uint64_t process = 0;  // tells processes apart; one with several endpoints submits its counters with each
    Statistics statistics;
    std::map<std::string, uint64_t> counters;
};

using Report = std::variant<Announcement, Submission>;

// One line of JSON.
std::string encode(const Report& report);
Report decode_report(std::string_view line);

Announcement lost_relay(const Job& job, topology::NodeId node);

}  // namespace yuba::job

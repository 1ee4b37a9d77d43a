#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.h"
#include "discovery/findings.h"

// The talk between the launcher and an agent on each host: a line of words, and a line in answer.
namespace yuba::discovery {

using Lines = std::map<size_t, std::string>;  // by host

// Gives each of some hosts a line, and returns the answers of those that gave one.
using Ask = std::function<Lines(const Lines& questions)>;

// Hosts that do not answer the first question are recorded as failed. One that falls silent later is an Error.
Findings discover(const std::vector<std::string>& hosts, const Ask& ask);

// An agent's part, until `hear` returns nothing.
void assist(const Settings& settings, const std::function<std::optional<std::string>()>& hear,
            const std::function<void(const std::string&)>& say);

}  // namespace yuba::discovery

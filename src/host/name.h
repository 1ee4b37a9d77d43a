#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/ip_address.h"

namespace yuba::host {

std::string name();

// Letter case does not count, and neither does a domain that only one of the two has.
bool is_same_name(std::string_view first, std::string_view second);

bool is_own_address(const IpAddress& address);

// These two ask the name server, which may take long, so ranks never call them. They return nothing if it has nothing.
std::vector<IpAddress> look_up(const std::string& name);
std::string look_up(const IpAddress& address);

}  // namespace yuba::host

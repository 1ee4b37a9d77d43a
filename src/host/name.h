#pragma once

#include <string>
#include <string_view>

#include "host/ip_address.h"

// Telling which host we are on, without asking a name server.
namespace yuba::host {

std::string name();

// Letter case does not count, and neither does a domain that only one of the two has.
bool is_same_name(std::string_view first, std::string_view second);

bool is_own_address(const IpAddress& address);

}  // namespace yuba::host

#include "host/name.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cctype>

#include "host/interfaces.h"

namespace yuba::host {

std::string name() {
    utsname machine{};
    uname(&machine);
    return machine.nodename;
}

bool is_same_name(std::string_view first, std::string_view second) {
    if (first.size() > second.size()) std::swap(first, second);
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return std::ranges::equal(first, second.substr(0, first.size()), {}, lower, lower) &&
           (first.size() == second.size() || second[first.size()] == '.');
}

bool is_own_address(const IpAddress& address) {
    return std::ranges::count(list_interfaces(), address, &Interface::address) != 0;
}

}  // namespace yuba::host

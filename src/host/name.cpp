#include "host/name.h"

#include <netdb.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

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

std::vector<IpAddress> look_up(const std::string& name) {
    addrinfo* first = nullptr;
    if (getaddrinfo(name.c_str(), nullptr, nullptr, &first) != 0) return {};
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
    std::vector<IpAddress> addresses;
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
        const auto address = IpAddress::from(entry->ai_addr);
        if (address && std::ranges::count(addresses, *address) == 0) addresses.push_back(*address);
    }
    return addresses;
}

std::string look_up(const IpAddress& address) {
    const SocketAddress generic = address.with_port(0);
    std::array<char, NI_MAXHOST> found{};
    const int error = getnameinfo(generic.get(), generic.length, found.data(), found.size(), nullptr, 0, NI_NAMEREQD);
    return error == 0 ? found.data() : "";
}

}  // namespace yuba::host

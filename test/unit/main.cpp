#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>

#include "base/descriptor.h"
#include "support.h"

namespace yuba::test {
namespace {

constexpr unsigned seconds_for_all_tests = 240;

bool enter_network_namespace() {
    if (unshare(CLONE_NEWNET) == 0) return true;
    const uid_t user = geteuid();
    const gid_t group = getegid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << fmt::format("{0} {0} 1", user);
    std::ofstream("/proc/self/gid_map") << fmt::format("{0} {0} 1", group);
    return true;
}

bool raise_loopback() {
    const Descriptor handle = Descriptor::from([] { return socket(AF_INET, SOCK_DGRAM, 0); });
    ifreq request{};
    std::ranges::copy("lo", request.ifr_name);
    request.ifr_flags = IFF_UP;
    return ioctl(handle.get(), SIOCSIFFLAGS, &request) == 0;
}

}  // namespace
}  // namespace yuba::test

int main(int argc, char** argv) {
    using namespace yuba::test;  // NOLINT(google-build-using-namespace)
    // A process with threads cannot enter a user namespace, so this comes first.
    has_private_network = enter_network_namespace() && raise_loopback();
    alarm(seconds_for_all_tests);
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}

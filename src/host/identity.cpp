#include "host/identity.h"

#include <fmt/core.h>
#include <sodium.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <fstream>
#include <string>

#include "base/error.h"

namespace yuba::host {

uint64_t identity() {
    constexpr const char* boot_id_path = "/proc/sys/kernel/random/boot_id";
    std::string boot_id;
    if (!(std::ifstream(boot_id_path) >> boot_id)) throw Error("cannot read {}; is /proc mounted?", boot_id_path);

    // Either may be missing, and then stays zero.
    struct stat network {};
    struct stat shared_memory {};
    stat("/proc/thread-self/ns/net", &network);
    stat("/dev/shm", &shared_memory);

    const std::string facts = fmt::format("{} {} {}", boot_id, network.st_ino, shared_memory.st_dev);
    std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(facts.data()), facts.size(),
                       nullptr, 0);
    uint64_t identity = 0;
    std::memcpy(&identity, hash.data(), sizeof identity);
    return identity;
}

}  // namespace yuba::host

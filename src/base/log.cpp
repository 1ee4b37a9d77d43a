#include "base/log.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>

namespace yuba {

void log_line(std::string_view text) noexcept {
    utsname machine{};
    uname(&machine);
    dprintf(STDERR_FILENO, "yuba [%s:%d]: %.*s\n", machine.nodename, getpid(), static_cast<int>(text.size()),
            text.data());
}

}  // namespace yuba

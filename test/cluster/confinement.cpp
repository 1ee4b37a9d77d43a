#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "scenario.h"

namespace yuba::test {
namespace {

void refuse_cross_process_copies(uint32_t error) {
    std::array<sock_filter, 5> filter = {{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
    }};
    const sock_fprog program{filter.size(), filter.data()};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
            "the filter is installed");
}

// The first message finds no rank restricted, the second one, and the third both.
const Scenario no_copy_calls("no-copy-calls", [](std::string_view) {
    const Job job;
    for (int round = 0; round < 3; ++round) {
        if (round == job.rank + 1) refuse_cross_process_copies(job.rank == 0 ? EPERM : ENOSYS);
        job.exchange(4 * mib, round);
    }
});

// The argument, if any, names a counter that must rise.
const Scenario exchange("exchange", [](std::string_view path) {
    const Job job;
    for (const int size : {8, 20 * kib, 300 * kib}) job.exchange(size);
    job.check_sum();
    require(path.empty() || counter(path.data()) > 0, path);
});

const Scenario many_files("many-files", [](std::string_view) {
    const rlimit limit{2000, 2000};
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "2000 files are allowed");
    for (int i = 0; i < 1100; ++i) require(open("/dev/null", O_RDONLY) >= 0, "a file opens");
    const Job job;
    job.exchange(kib);
});

const Scenario no_descriptors("no-descriptors", [](std::string_view) {
    const Job job;
    const rlimit limit{200, 200};
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "the limit is lowered");
    while (open("/dev/null", O_RDONLY) >= 0) continue;
    job.exchange(kib);
});

// A rank that spun until preempted would burn a time slice, a millisecond or more, at every step.
const Scenario crowded("crowded", [](std::string_view) {
    const Job job;
    constexpr int calls = 3000;
    job.check_sum();
    const std::clock_t start = std::clock();
    for (int call = 0; call < calls; ++call) job.check_sum();
    require((std::clock() - start) / calls < CLOCKS_PER_SEC / 2000, "a call uses under 0.5 ms of processor time");
});

}  // namespace
}  // namespace yuba::test

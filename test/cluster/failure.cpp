#include <unistd.h>

#include <csignal>

#include "scenario.h"

namespace yuba::test {
namespace {

// Checked traffic until the script raises "stop". With "dup" it also makes communicators; with "init", rank 0 keeps
// the others inside MPI_Init.
const Scenario busy("busy", [](std::string_view phase) {
    raise_flag("started." + std::to_string(launch_rank()));
    if (phase == "init" && launch_rank() == 0) await_flag("stop");
    const Job job;
    for (int round = 0, stop = 0; stop == 0; ++round) {
        job.exchange(round % 3 == 0 ? mib : round % 5000, round);
        if (phase == "dup") {
            MPI_Comm copy = MPI_COMM_NULL;
            MPI_Comm_dup(job.comm, &copy);
            MPI_Barrier(copy);
            MPI_Comm_free(&copy);
        }
        stop = job.agrees_to_stop() ? 1 : 0;
        if (round == 0) raise_flag("busy");
    }
});

// Rank 1 dies, leaving a child behind, while rank 0 is in the call that the argument names.
const Scenario bereaved("bereaved", [](std::string_view call) {
    const Job job;
    MPI_Comm_set_errhandler(job.comm, MPI_ERRORS_RETURN);
    job.exchange(8);
    job.check_sum();
    if (job.rank == 1) {
        if (fork() == 0) {
            await_flag("noticed");
            _exit(0);
        }
        sleep_ms(100);
        kill(getpid(), SIGKILL);
    }
    Bytes bytes(size_t{4} * mib);
    const int result = call == "send" ? MPI_Send(bytes.data(), 4 * mib, MPI_BYTE, 1, 0, job.comm)
                                      : MPI_Allreduce(MPI_IN_PLACE, bytes.data(), 8, MPI_BYTE, MPI_BOR, job.comm);
    require(result != MPI_SUCCESS, "the call fails");
    raise_flag("noticed");
    _exit(0);
});

// Rank 1 stays outside MPI for longer than the shortest peer timeout, while messages pile up for it.
const Scenario computing("computing", [](std::string_view) {
    const Job job;
    job.exchange(8);
    if (job.rank == 1) sleep_ms(3000);
    for (int i = 0; i < 64; ++i) job.rank == 0 ? job.send(1, 200 * kib, i) : job.expect(0, 200 * kib, i);
});

}  // namespace
}  // namespace yuba::test

#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "scenario.h"

namespace yuba::test {
namespace {

const Scenario barrier("barrier", [](std::string_view) {
    const Job job;
    MPI_Barrier(job.comm);
});

const Scenario staggered("staggered", [](std::string_view) {
    sleep_ms(scramble(getpid()) % 300);
    const Job job;
    sleep_ms(scramble(job.rank) % 100);
    job.exchange(kib);
});

// Each rank leaves MPI after its first call, and comes back only when all the others have finished theirs.
const Scenario walk_away("walk-away", [](std::string_view call) {
    const Job job;
    if (call == "barrier") MPI_Barrier(job.comm);
    if (call == "allreduce") job.check_sum();
    if (call == "send" && job.rank > 0) job.expect(job.rank - 1, 8);
    if (call == "send" && job.rank + 1 < job.ranks) job.send(job.rank + 1, 8);
    raise_flag(std::to_string(job.rank));
    for (int rank = 0; rank < job.ranks; ++rank) await_flag(std::to_string(rank));
});

// Rank 0 finalizes at once, with objects unfreed, long before rank 1 receives.
const Scenario send_and_leave("send-and-leave", [](std::string_view) {
    Bytes buffer(mib + MPI_BSEND_OVERHEAD);
    Job job;
    MPI_Comm_dup(MPI_COMM_WORLD, &job.comm);
    job.check_sum();
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Request inactive = MPI_REQUEST_NULL;
    MPI_Recv_init(buffer.data(), 1, type, 0, 1, job.comm, &inactive);
    if (job.rank == 0) {
        job.send(1, 8);
        MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size()));
        MPI_Bsend(payload(mib, 0).data(), mib, MPI_BYTE, 1, 0, job.comm);
    } else {
        sleep_ms(500);
        job.expect(0, 8);
        job.expect(0, mib);
    }
});

const Scenario forks("forks", [](std::string_view) {
    const Job job;
    job.exchange(8);
    const Bytes out = payload(mib, 0);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(out.data(), mib, MPI_BYTE, (job.rank + 1) % job.ranks, 0, job.comm, &send);
    require(std::system("true") == 0, "a shell command runs");
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child exits cleanly");
    job.expect((job.rank + job.ranks - 1) % job.ranks, mib);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    job.exchange(300 * kib);
});

std::vector<sighandler_t> signal_handlers() {
    std::vector<sighandler_t> handlers;
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        handlers.push_back(action.sa_handler);
    }
    return handlers;
}

const Scenario ticking("ticking", [](std::string_view) {
    struct sigaction tick {};
    tick.sa_handler = [](int) {};
    sigaction(SIGALRM, &tick, nullptr);
    const itimerval millisecond{{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &millisecond, nullptr);
    const auto handlers = signal_handlers();
    const Job job;
    for (int round = 0; round < 20; ++round) job.exchange(round % 2 == 0 ? 8 : mib, round);
    job.check_sum();
    require(signal_handlers() == handlers, "the signal handlers are unchanged");
});

const Scenario spawn("spawn", [](std::string_view program) {
    Job job;
    MPI_Comm parent = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parent);
    for (int round = 0; round < (parent == MPI_COMM_NULL ? 2 : 1); ++round) {
        MPI_Comm other = parent;
        std::string name = "spawn";
        std::vector<char*> arguments = {name.data(), nullptr};
        if (parent == MPI_COMM_NULL) {
            MPI_Comm_spawn(program.data(), arguments.data(), 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                           MPI_ERRCODES_IGNORE);
        }
        MPI_Intercomm_merge(other, parent == MPI_COMM_NULL ? 0 : 1, &job.comm);
        job.rank = rank_in(job.comm);
        job.ranks = size_of(job.comm);
        job.exchange(300 * kib);
        job.check_sum();
        MPI_Comm_free(&job.comm);
        MPI_Comm_disconnect(&other);
    }
});

}  // namespace
}  // namespace yuba::test

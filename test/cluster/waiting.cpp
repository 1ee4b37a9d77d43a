#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <sstream>
#include <thread>

#include "scenario.h"

namespace yuba::test {
namespace {

// All hosts of a testbed share this clock.
double seconds_by(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// The last rank comes late to something that all the others are blocked in.
struct Blocking {
    const char* name;
    std::function<void(const Party&, int late)> wait;
    std::function<void(const Party&, int late)> release;
};

constexpr int more_than_a_ring_holds = 2000;

void send_to_each(const Party& job, int late) {
    for (int rank = 0; rank < late; ++rank) MPI_Send(&rank, 1, MPI_INT, rank, 0, job.comm);
}

void receive_own_rank(const Party& job, int late) {
    int word = -1;
    MPI_Recv(&word, 1, MPI_INT, late, 0, job.comm, MPI_STATUS_IGNORE);
    require(word == job.rank, "the word is intact");
}

// `wait` gets a null request and a receive, and must end the latter.
template <typename Wait>
Blocking on_requests(const char* name, Wait wait) {
    const auto receive = [wait](const Party& job, int late) {
        int word = -1;
        std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Irecv(&word, 1, MPI_INT, late, 0, job.comm, &requests[1]);
        const int index = wait(requests.data());
        require(index == 1 && requests[1] == MPI_REQUEST_NULL && word == job.rank, "the receive has ended");
    };
    return {name, receive, send_to_each};
}

Blocking collective(const char* name, const std::function<void(const Party&, int)>& call) { return {name, call, call}; }

std::vector<Blocking> blocking_calls() {
    return {
        {"Recv", receive_own_rank, send_to_each},
        {"Probe",
         [](const Party& job, int late) {
             MPI_Probe(MPI_ANY_SOURCE, 0, job.comm, MPI_STATUS_IGNORE);
             receive_own_rank(job, late);
         },
         send_to_each},
        {"Ssend", [](const Party& job, int late) { MPI_Ssend(&job.rank, 1, MPI_INT, late, 0, job.comm); },
         [](const Party& job, int late) {
             for (int rank = 0; rank < late; ++rank) {
                 int word = -1;
                 MPI_Recv(&word, 1, MPI_INT, rank, 0, job.comm, MPI_STATUS_IGNORE);
                 require(word == rank, "the word is intact");
             }
         }},
        {"Sends",  // they fill a ring, or use up the credit
         [](const Party& job, int late) {
             for (int count = 0; count < more_than_a_ring_holds; ++count) job.send(late, kib, count);
         },
         [](const Party& job, int late) {
             for (int count = 0; count < more_than_a_ring_holds * late; ++count)
                 job.expect(count % late, kib, count / late);
         }},
        on_requests("Wait", [](MPI_Request* requests) { return MPI_Wait(&requests[1], MPI_STATUS_IGNORE), 1; }),
        on_requests("Waitall", [](MPI_Request* requests) { return MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), 1; }),
        on_requests("Waitany",
                    [](MPI_Request* requests) {
                        int index = -1;
                        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
                        return index;
                    }),
        on_requests("Waitsome",
                    [](MPI_Request* requests) {
                        int count = 0;
                        std::array<int, 2> indices{};
                        MPI_Waitsome(2, requests, &count, indices.data(), MPI_STATUSES_IGNORE);
                        return count == 1 ? indices[0] : -1;
                    }),
        collective("Barrier", [](const Party& job, int) { MPI_Barrier(job.comm); }),
        collective("Allreduce", [](const Party& job, int) { job.check_sum(); }),
        collective("Bcast",
                   [](const Party& job, int late) {
                       int word = job.rank;
                       MPI_Bcast(&word, 1, MPI_INT, late, job.comm);
                       require(word == late, "the word is the root's");
                   }),
        collective("Bcasts",  // the root runs ahead until it needs a round that the late rank has not read
                   [](const Party& job, int) {
                       for (int round = 0; round < 100; ++round) {
                           int word = job.rank == 0 ? round : -1;
                           MPI_Bcast(&word, 1, MPI_INT, 0, job.comm);
                           require(word == round, "the word is the root's");
                       }
                       MPI_Barrier(job.comm);
                   }),
        collective("Ibarrier",
                   [](const Party& job, int) {
                       MPI_Request request = MPI_REQUEST_NULL;
                       MPI_Ibarrier(job.comm, &request);
                       MPI_Wait(&request, MPI_STATUS_IGNORE);
                   }),
    };
}

template <typename Event>
std::jthread once_it_has(const char* counter_name, Event event) {
    return std::jthread([=, before = counter(counter_name)] {
        while (counter(counter_name) < before + 2) sleep_ms(1);
        event();
    });
}

struct Usage {
    double time = seconds_by(CLOCK_MONOTONIC);
    double processor = seconds_by(CLOCK_PROCESS_CPUTIME_ID);
    int64_t sleeps = counter("sleeps");
    int64_t naps = counter("naps");
};

// Prints the worst of the waiting ranks: "CALL: N sleeps, N naps, P% of a core, resumed after T us".
void measure(const Party& job, const Blocking& call, int milliseconds) {
    const int late = job.ranks - 1;
    MPI_Barrier(job.comm);
    const Usage before;
    if (job.rank == late) sleep_ms(milliseconds);
    double event = seconds_by(CLOCK_MONOTONIC);
    (job.rank == late ? call.release : call.wait)(job, late);
    const Usage after;
    // Leaves the cores to those that are still waking.
    sleep_ms(2);
    MPI_Bcast(&event, 1, MPI_DOUBLE, late, job.comm);
    std::array<double, 4> worst{-static_cast<double>(after.sleeps - before.sleeps),
                                static_cast<double>(after.naps - before.naps),
                                (after.processor - before.processor) / (after.time - before.time), after.time - event};
    if (job.rank == late) worst.fill(-1e9);
    MPI_Allreduce(MPI_IN_PLACE, worst.data(), worst.size(), MPI_DOUBLE, MPI_MAX, job.comm);
    if (job.rank != 0) return;
    std::printf("%s: %.0f sleeps, %.0f naps, %.2f%% of a core, resumed after %.0f us\n", call.name, std::abs(worst[0]),
                worst[1], 100 * worst[2], 1e6 * worst[3]);
}

// The late rank comes only once all the others are asleep, so the job hangs if one of them never sleeps. Returns
// whether they all were woken, and did not just find the event when a sleep had run out.
bool wakes_all(const Party& job, const Blocking& call, int attempt) {
    const int late = job.ranks - 1;
    const auto flag_of = [&](int rank) { return call.name + std::to_string(attempt * job.ranks + rank); };
    int is_woken = 1;
    if (job.rank == late) {
        for (int rank = 0; rank < late; ++rank) await_flag(flag_of(rank));
        call.release(job, late);
    } else {
        std::atomic<int64_t> before = 0;
        const auto witness = once_it_has("sleeps", [&] {
            before = counter("wakings");
            raise_flag(flag_of(job.rank));
        });
        call.wait(job, late);
        is_woken = counter("wakings") > before ? 1 : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, &is_woken, 1, MPI_INT, MPI_LAND, job.comm);
    return is_woken != 0;
}

const Scenario sleepers("sleepers", [](std::string_view) {
    const Job job;
    for (const Blocking& call : blocking_calls()) {
        // An event may fall just where a sleep ends anyway.
        const auto attempt = [&](int number) { return wakes_all(job, call, number); };
        require(std::ranges::any_of(std::array{0, 1, 2, 3}, attempt), std::string(call.name) + " is woken");
    }
});

// Threads block in all the calls at once, each on a communicator of its own. The late rank releases them one by one.
const Scenario sleeping_threads("sleeping-threads", [](std::string_view) {
    const Job job;
    int level = 0;
    MPI_Query_thread(&level);
    require(level == MPI_THREAD_MULTIPLE, "OMPI_MPI_THREAD_LEVEL is 3");
    const int late = job.ranks - 1;
    const std::vector<Blocking> calls = blocking_calls();
    std::vector<Party> parties(calls.size(), job);
    for (Party& party : parties) MPI_Comm_dup(job.comm, &party.comm);
    std::vector<std::jthread> threads;
    if (job.rank != late) {
        const auto witness = once_it_has("sleeps", [&] { raise_flag(std::to_string(job.rank)); });
        for (size_t i = 0; i < calls.size(); ++i) threads.emplace_back([&, i] { calls[i].wait(parties[i], late); });
        threads.clear();
        return;
    }
    for (int rank = 0; rank < late; ++rank) await_flag(std::to_string(rank));
    for (size_t i = 0; i < calls.size(); ++i) {
        sleep_ms(5);
        calls[i].release(parties[i], late);
    }
});

// The argument is MILLISECONDS, or MILLISECONDS:CALL,CALL,... in which a call may repeat.
const Scenario latecomer("latecomer", [](std::string_view argument) {
    const Job job;
    job.exchange(8);
    const std::vector<Blocking> calls = blocking_calls();
    const int milliseconds = std::stoi(std::string(argument));
    const size_t colon = argument.find(':');
    std::istringstream names{std::string(argument.substr(colon + 1))};
    if (colon == std::string_view::npos) {
        for (const Blocking& call : calls) measure(job, call, milliseconds);
        return;
    }
    for (std::string name; std::getline(names, name, ',');) {
        const auto call = std::ranges::find(calls, name, &Blocking::name);
        require(call != calls.end(), "the call is known");
        measure(job, *call, milliseconds);
    }
});

const Scenario only_testing("only-testing", [](std::string_view) {
    const Job job;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, job.comm, &request);
    const Usage before;
    int found = 0;
    for (int index = 0; found == 0 && seconds_by(CLOCK_MONOTONIC) < before.time + 0.05;) {
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Iprobe(MPI_ANY_SOURCE, 1, job.comm, &found, MPI_STATUS_IGNORE);
        MPI_Improbe(MPI_ANY_SOURCE, 1, job.comm, &found, &message, MPI_STATUS_IGNORE);
        MPI_Testany(1, &request, &index, &found, MPI_STATUS_IGNORE);
        MPI_Testall(1, &request, &found, MPI_STATUSES_IGNORE);
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    }
    const Usage after;
    require(found == 0 && after.sleeps == before.sleeps && after.naps == before.naps, "tests and probes never sleep");
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
});

// One rank, whose waits another of its threads ends.
const Scenario woken_by_a_thread("woken-by-a-thread", [](std::string_view) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    {
        MPI_Request general = MPI_REQUEST_NULL;
        MPI_Grequest_start([](void*, MPI_Status* status) { return status->MPI_ERROR = MPI_SUCCESS; },
                           [](void*) { return MPI_SUCCESS; }, [](void*, int) { return MPI_SUCCESS; }, nullptr,
                           &general);
        const auto helper = once_it_has("naps", [general] { MPI_Grequest_complete(general); });
        require(MPI_Wait(&general, MPI_STATUS_IGNORE) == MPI_SUCCESS, "a generalized request ends a nap");
    }
    {
        std::array<MPI_Request, 3> requests{};
        std::array<MPI_Status, 3> statuses{};
        for (int tag = 0; tag < 3; ++tag) MPI_Irecv(nullptr, 0, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
        const auto helper = once_it_has("sleeps", [&] { MPI_Send(&level, 1, MPI_INT, 0, 1, MPI_COMM_WORLD); });
        require(MPI_Waitall(3, requests.data(), statuses.data()) == MPI_ERR_IN_STATUS, "a failure ends MPI_Waitall");
        require(statuses[0].MPI_ERROR == MPI_ERR_PENDING && statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE &&
                    statuses[2].MPI_ERROR == MPI_ERR_PENDING,
                "each status says how its request stands");
        for (const int tag : {0, 2}) {
            MPI_Send(nullptr, 0, MPI_INT, 0, tag, MPI_COMM_WORLD);
            require(MPI_Wait(&requests[tag], MPI_STATUS_IGNORE) == MPI_SUCCESS, "a pending request can still end");
        }
    }
    MPI_Finalize();
});

// Rank 0 works on a window of rank 1, which is blocked in a receive.
const Scenario served_while_blocked("served-while-blocked", [](std::string_view) {
    constexpr int64_t additions = 2000;
    const Job job;
    int64_t total = 0;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(&total, sizeof total, 1, MPI_INFO_NULL, job.comm, &window);
    if (job.rank == 0) {
        sleep_ms(50);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        for (int64_t expected = 0, one = 1, found = -1; expected < additions; ++expected) {
            MPI_Fetch_and_op(&one, &found, MPI_INT64_T, 1, 0, MPI_SUM, window);
            MPI_Win_flush(1, window);
            require(found == expected, "each addition is made once");
        }
        MPI_Win_unlock(1, window);
        job.send(1, 8);
    } else {
        const Usage before;
        job.expect(0, 8);
        require(counter("naps") > before.naps, "a rank naps while it has a stock window");
    }
    MPI_Win_free(&window);
});

}  // namespace
}  // namespace yuba::test

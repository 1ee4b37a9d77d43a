// Where the ranks run, and how far apart their CPUs are just now.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

static int probed_cpus[2];

static cpu_set_t only(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return set;
}

void take_cpu(void) {
    MPI_Comm host;
    int mates = 0, place = 0, first = rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &mates);
    MPI_Comm_rank(host, &place);
    MPI_Bcast(&first, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);

    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    // Counting on from the host's first rank also parts the hosts of a testbed, which share their CPUs.
    int skipped = (first + place) % CPU_COUNT(&allowed), cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || skipped-- > 0) ++cpu;
    const cpu_set_t own = only(cpu);
    if (mates <= CPU_COUNT(&allowed)) sched_setaffinity(0, sizeof own, &own);

    probed_cpus[0] = probed_cpus[1] = cpu;
    MPI_Bcast(&probed_cpus[1], 1, MPI_INT, 1, MPI_COMM_WORLD);
}

void free_thread(void) {
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

enum { rallies = 8, strokes = 200 };
static _Alignas(128) atomic_int ball;

// Each of two threads waits for its turn at one cache line. The fastest rally is the one that nothing interrupted.
struct Player {
    int side;
    double nanoseconds;
    pthread_t thread;
};

static void* play(void* argument) {
    struct Player* player = argument;
    const cpu_set_t own = only(probed_cpus[player->side]);
    sched_setaffinity(0, sizeof own, &own);
    for (int rally = 0; rally < rallies; ++rally) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int stroke = rally * strokes + player->side; stroke < (rally + 1) * strokes; stroke += 2) {
            for (long spins = 0; atomic_load(&ball) != stroke; ++spins) {
                if (spins > 10000) sched_yield();
            }
            atomic_store_explicit(&ball, stroke + 1, memory_order_release);
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
        const double each = (double)((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / strokes;
        if (rally == 0 || each < player->nanoseconds) player->nanoseconds = each;
    }
    return NULL;
}

double crossing_time(void) {
    struct Player players[2] = {{.side = 0}, {.side = 1}};
    if (rank == 0 && probed_cpus[0] != probed_cpus[1]) {
        ball = 0;
        pthread_create(&players[0].thread, NULL, play, &players[0]);
        pthread_create(&players[1].thread, NULL, play, &players[1]);
        for (int side = 0; side < 2; ++side) pthread_join(players[side].thread, NULL);
    }
    // The other ranks leave their CPUs to the players.
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_over = 0; MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), !is_over;) usleep(200);
    return players[0].nanoseconds;
}

// Usage: bench SECONDS CASE:SIZE[:fresh]...
// Prints a line for each case: "timed", the case, microseconds, and the crossing times before and after.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

int rank, ranks, partner, size, count;
bool leads, thorough;
double *outgoing, *incoming;

static const char* current_case;

static void give_up(const char* problem) {
    fprintf(stderr, "rank %d, %s: %s\n", rank, current_case, problem);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static double* renewed(double* buffer, long doubles) {
    enum { page = 4096 };
    const size_t bytes = (doubles * sizeof(double) / page + 1) * page;
    free(buffer);
    buffer = aligned_alloc(page, bytes);
    if (buffer == NULL) give_up("out of memory");
    return memset(buffer, 0, bytes);
}

void reserve(long doubles) {
    outgoing = renewed(outgoing, doubles);
    incoming = renewed(incoming, doubles);
}

void fill(double* data, int elements, int stride, double seed) {
    if (elements == 0) return;
    if (thorough) {
        for (int i = 0; i < elements; ++i) data[(long)i * stride] = seed + i;
    }
    data[0] = seed;
    data[(long)(elements - 1) * stride] = seed + (elements - 1);
}

// Unlike a comparison of doubles, this is vectorized.
static uint64_t differing_bits(double a, double b) {
    const union {
        double values[2];
        uint64_t bits[2];
    } both = {{a, b}};
    return both.bits[0] ^ both.bits[1];
}

void expect(const double* data, int elements, int stride, double seed, double slope) {
    if (elements == 0) return;
    uint64_t wrong = data[0] != seed || data[(long)(elements - 1) * stride] != seed + (elements - 1) * slope;
    if (thorough) {
        for (int i = 0; i < elements; ++i) wrong |= differing_bits(data[(long)i * stride], seed + i * slope);
    }
    if (wrong != 0) give_up("wrong result");
}

static const struct Case* find_case(const char* name) {
    const struct Case* const tables[] = {message_cases, collective_cases, window_cases, NULL};
    for (const struct Case* const* table = tables; *table != NULL; ++table) {
        for (const struct Case* found = *table; found->name != NULL; ++found) {
            if (strcmp(found->name, name) == 0) return found;
        }
    }
    give_up("there is no such case");
    return NULL;
}

struct Batch {
    double seconds;  // of the slowest rank
    long operations;
};

static struct Batch run_batch(const struct Case* chosen, long steps, bool is_thorough) {
    static unsigned turn;
    struct Batch batch = {0, 0};
    thorough = is_thorough;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (long i = 0; i < steps; ++i) batch.operations += chosen->step((int)(turn++ % 1000000));
    const double seconds = MPI_Wtime() - start;
    MPI_Allreduce(&seconds, &batch.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return batch;
}

static int ascending(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void time_case(double seconds) {
    char name[32] = "", form[32] = "";
    size = 0;
    sscanf(current_case, "%31[^:]:%9d:%31s", name, &size, form);
    const struct Case* chosen = find_case(name);
    const bool is_fresh = strcmp(form, "fresh") == 0;
    count = (size + 7) / 8;
    reserve(count);
    if (chosen->begin != NULL) chosen->begin();

    // Finding the length of a batch also warms the stack up.
    enum { batches = 3 };
    long steps = 1;
    run_batch(chosen, 2, true);
    while (run_batch(chosen, steps, is_fresh).seconds < seconds / 8) steps *= 2;

    double times[batches];
    const double before = crossing_time();
    for (int i = 0; i < batches; ++i) {
        const struct Batch batch = run_batch(chosen, steps, is_fresh);
        times[i] = batch.seconds * 1e6 / (double)batch.operations;
    }
    const double after = crossing_time();
    run_batch(chosen, 2, true);
    if (chosen->end != NULL) chosen->end();

    qsort(times, batches, sizeof *times, ascending);
    if (rank == 0) printf("timed %s %g %g %g\n", current_case, times[batches / 2], before, after);
}

int main(int argc, char** argv) {
    if (argc < 3) return EXIT_FAILURE;
    const int wanted = strncmp(argv[2], "threads", strlen("threads")) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    int level = 0;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    current_case = argv[2];
    if (level < wanted) give_up("this MPI lacks the level of threading");
    if (ranks < 2) give_up("it takes two ranks or more");

    const int pairs = ranks / 2;
    leads = rank < pairs;
    partner = leads ? rank + pairs : rank < 2 * pairs ? rank - pairs : MPI_PROC_NULL;
    take_cpu();
    setvbuf(stdout, NULL, _IOLBF, 0);

    for (int i = 2; i < argc; ++i) {
        current_case = argv[i];
        if (strcmp(current_case, "startup") != 0) {
            time_case(strtod(argv[1], NULL));
        } else {  // contrib/bench times the job from outside
            const double crossing = crossing_time();
            if (rank == 0) printf("timed startup 0 %g %g\n", crossing, crossing);
        }
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}

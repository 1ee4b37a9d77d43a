// The one-sided cases: each leader works on its partner's part of a window, and flushes after each operation.
#include <stddef.h>

#include "bench.h"

static MPI_Win window;
static double* exposed;
static double copies;  // of `outgoing`, whose sum the target holds

static void meet(void) {
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window);
}

static void open_window(void) {
    MPI_Win_allocate((MPI_Aint)count * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    MPI_Win_lock_all(0, window);
    thorough = true;
    fill(exposed, count, 1, 1);
    fill(outgoing, count, 1, 1);
    copies = 1;
    meet();
}

static void close_window(void) {
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

// A target takes no part, so it can look only in a thorough step, when all stop for it.
static void expect_at_target(double seed, double slope) {
    if (!thorough) return;
    meet();
    if (!leads && partner != MPI_PROC_NULL) expect(exposed, count, 1, seed, slope);
    meet();
}

static int put(int turn) {
    if (leads) {
        fill(outgoing, count, 1, seed_of(0, turn));
        MPI_Put(outgoing, count, MPI_DOUBLE, partner, 0, count, MPI_DOUBLE, window);
        MPI_Win_flush(partner, window);
    }
    expect_at_target(seed_of(0, turn), 1);
    return 1;
}

static int get(int turn) {
    if (!leads) return 1;
    fill(incoming, count, 1, -seed_of(rank, turn));
    MPI_Get(incoming, count, MPI_DOUBLE, partner, 0, count, MPI_DOUBLE, window);
    MPI_Win_flush(partner, window);
    expect(incoming, count, 1, 1, 1);
    return 1;
}

static int note_addition(void) {
    ++copies;
    expect_at_target(copies, copies);
    return 1;
}

static int accumulate(int turn) {
    (void)turn;
    if (leads) {
        MPI_Accumulate(outgoing, count, MPI_DOUBLE, partner, 0, count, MPI_DOUBLE, MPI_SUM, window);
        MPI_Win_flush(partner, window);
    }
    return note_addition();
}

static int fetch_and_op(int turn) {
    (void)turn;
    if (leads) {
        if (count == 1) {
            MPI_Fetch_and_op(outgoing, incoming, MPI_DOUBLE, partner, 0, MPI_SUM, window);
        } else {
            MPI_Get_accumulate(outgoing, count, MPI_DOUBLE, incoming, count, MPI_DOUBLE, partner, 0, count, MPI_DOUBLE,
                               MPI_SUM, window);
        }
        MPI_Win_flush(partner, window);
        expect(incoming, count, 1, copies, copies);
    }
    return note_addition();
}

const struct Case window_cases[] = {
    {"put", put, open_window, close_window},
    {"get", get, open_window, close_window},
    {"accumulate", accumulate, open_window, close_window},
    {"fetch_and_op", fetch_and_op, open_window, close_window},
    {NULL, NULL, NULL, NULL},
};

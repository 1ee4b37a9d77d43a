// The point-to-point cases, between each rank and its partner.
#include <pthread.h>
#include <stdlib.h>

#include "bench.h"

enum { burst = 64, data_tag = 0, go_tag = 1, first_free_tag = 2 };

static MPI_Request* requests;
static MPI_Datatype column;

static void check(const double* data, int elements, int stride, int turn) {
    if (partner != MPI_PROC_NULL) expect(data, elements, stride, seed_of(partner, turn), 1);
}

static int there_and_back(int turn, int stride, int items, MPI_Datatype type) {
    for (int way = 0; way < 2; ++way) {
        if (leads == (way == 0)) {
            fill(outgoing, count, stride, seed_of(rank, turn));
            MPI_Send(outgoing, items, type, partner, data_tag, MPI_COMM_WORLD);
        } else {
            MPI_Recv(incoming, items, type, partner, data_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check(incoming, count, stride, turn);
        }
    }
    return 2;
}

static int pingpong(int turn) { return there_and_back(turn, 1, count, MPI_DOUBLE); }
static int strided(int turn) { return there_and_back(turn, 2, 1, column); }

static void make_column(void) {
    reserve(2L * count);
    MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
}

static void free_column(void) { MPI_Type_free(&column); }

static int exchange(int turn) {
    MPI_Request both[2];
    MPI_Irecv(incoming, count, MPI_DOUBLE, partner, data_tag, MPI_COMM_WORLD, &both[0]);
    fill(outgoing, count, 1, seed_of(rank, turn));
    MPI_Isend(outgoing, count, MPI_DOUBLE, partner, data_tag, MPI_COMM_WORLD, &both[1]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    check(incoming, count, 1, turn);
    return 1;
}

static void signal_from(bool is_sender) {
    if (is_sender) {
        MPI_Send(NULL, 0, MPI_BYTE, partner, go_tag, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, partner, go_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void reserve_messages(int messages, int doubles) {
    reserve((long)messages * doubles);
    requests = realloc(requests, (messages + 1) * sizeof *requests);
}

static void reserve_burst(void) { reserve_messages(burst, count); }

// The leader sends a burst, which its partner checks and acknowledges.
static int send_burst(int turn, int source, bool is_persistent) {
    for (int i = 0; i < burst; ++i) {
        const long offset = (long)i * count;
        if (leads) fill(outgoing + offset, count, 1, seed_of(rank, turn + i));
        if (is_persistent) {
            MPI_Start(&requests[i]);
        } else if (leads) {
            MPI_Isend(outgoing + offset, count, MPI_DOUBLE, partner, data_tag, MPI_COMM_WORLD, &requests[i]);
        } else {
            MPI_Irecv(incoming + offset, count, MPI_DOUBLE, source, data_tag, MPI_COMM_WORLD, &requests[i]);
        }
    }
    MPI_Waitall(burst, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < burst && !leads; ++i) check(incoming + (long)i * count, count, 1, turn + i);
    signal_from(!leads);
    return burst;
}

static int stream(int turn) { return send_burst(turn, partner, false); }
static int any_source(int turn) { return send_burst(turn, partner == MPI_PROC_NULL ? partner : MPI_ANY_SOURCE, false); }
static int persistent(int turn) { return send_burst(turn, partner, true); }

static void make_requests(void) {
    reserve_burst();
    for (int i = 0; i < burst; ++i) {
        const long offset = (long)i * count;
        if (leads) {
            MPI_Send_init(outgoing + offset, count, MPI_DOUBLE, partner, data_tag, MPI_COMM_WORLD, &requests[i]);
        } else {
            MPI_Recv_init(incoming + offset, count, MPI_DOUBLE, partner, data_tag, MPI_COMM_WORLD, &requests[i]);
        }
    }
}

static void free_requests(void) {
    for (int i = 0; i < burst; ++i) MPI_Request_free(&requests[i]);
}

static void reserve_queue(void) { reserve_messages(size, 1); }

// `size` messages wait, each under its own tag, and are received last first.
static int unexpected(int turn) {
    for (int i = 0; i < size && leads; ++i) {
        fill(&outgoing[i], 1, 1, seed_of(rank, turn + i));
        MPI_Isend(&outgoing[i], 1, MPI_DOUBLE, partner, first_free_tag + i, MPI_COMM_WORLD, &requests[i]);
    }
    signal_from(leads);
    for (int i = size - 1; i >= 0 && !leads; --i) {
        MPI_Recv(&incoming[i], 1, MPI_DOUBLE, partner, first_free_tag + i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check(&incoming[i], 1, 1, turn + i);
    }
    if (leads) MPI_Waitall(size, requests, MPI_STATUSES_IGNORE);
    signal_from(!leads);
    return size > 0 ? size : 1;
}

// Enough that starting the threads hardly counts.
enum { rounds_of_a_thread = 64 };

struct Talker {
    int tag, turn;
    pthread_t thread;
};

static void* talk(void* argument) {
    const struct Talker* talker = argument;
    if (talker->tag > first_free_tag) free_thread();
    for (int round = 0; round < rounds_of_a_thread; ++round) {
        double sent[burst], received[burst];
        MPI_Request open[2 * burst];
        const int turn = talker->turn + talker->tag + round;
        for (int i = 0; i < burst; ++i) {
            fill(&sent[i], 1, 1, seed_of(rank, turn + i));
            MPI_Irecv(&received[i], 1, MPI_DOUBLE, partner, talker->tag, MPI_COMM_WORLD, &open[i]);
            MPI_Isend(&sent[i], 1, MPI_DOUBLE, partner, talker->tag, MPI_COMM_WORLD, &open[burst + i]);
        }
        MPI_Waitall(2 * burst, open, MPI_STATUSES_IGNORE);
        for (int i = 0; i < burst; ++i) check(&received[i], 1, 1, turn + i);
    }
    return NULL;
}

// `size` threads a rank, this one among them, each exchange bursts with their like in the partner.
static int threads(int turn) {
    const int all = size > 0 ? size : 1;
    struct Talker* talkers = calloc(all, sizeof *talkers);
    for (int i = 0; i < all; ++i) talkers[i] = (struct Talker){.tag = first_free_tag + i, .turn = turn};
    for (int i = 1; i < all; ++i) {
        if (pthread_create(&talkers[i].thread, NULL, talk, &talkers[i]) != 0) abort();
    }
    talk(&talkers[0]);
    for (int i = 1; i < all; ++i) pthread_join(talkers[i].thread, NULL);
    free(talkers);
    return all * rounds_of_a_thread * burst;
}

const struct Case message_cases[] = {
    {"pingpong", pingpong, NULL, NULL},
    {"strided", strided, make_column, free_column},
    {"exchange", exchange, NULL, NULL},
    {"stream", stream, reserve_burst, NULL},
    {"any_source", any_source, reserve_burst, NULL},
    {"persistent", persistent, make_requests, free_requests},
    {"unexpected", unexpected, reserve_queue, NULL},
    {"threads", threads, NULL, NULL},
    {NULL, NULL, NULL, NULL},
};

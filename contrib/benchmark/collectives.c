// The collective cases, on MPI_COMM_WORLD. Roots take turns, so that none runs ahead.
#include <stddef.h>

#include "bench.h"

static int barrier(int turn) {
    (void)turn;
    MPI_Barrier(MPI_COMM_WORLD);
    return 1;
}

static int bcast(int turn) {
    const int root = turn % ranks;
    double* data = rank == root ? outgoing : incoming;
    if (rank == root) fill(data, count, 1, seed_of(root, turn));
    MPI_Bcast(data, count, MPI_DOUBLE, root, MPI_COMM_WORLD);
    if (rank != root) expect(data, count, 1, seed_of(root, turn), 1);
    return 1;
}

static void expect_sum(int turn) {
    expect(incoming, count, 1, (seed_of(0, turn) + seed_of(ranks - 1, turn)) * ranks / 2, ranks);
}

static int reduce(int turn) {
    fill(outgoing, count, 1, seed_of(rank, turn));
    MPI_Reduce(outgoing, incoming, count, MPI_DOUBLE, MPI_SUM, turn % ranks, MPI_COMM_WORLD);
    if (rank == turn % ranks) expect_sum(turn);
    return 1;
}

static int allreduce(int turn) {
    fill(outgoing, count, 1, seed_of(rank, turn));
    MPI_Allreduce(outgoing, incoming, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    expect_sum(turn);
    return 1;
}

static int iallreduce(int turn) {
    MPI_Request request;
    fill(outgoing, count, 1, seed_of(rank, turn));
    MPI_Iallreduce(outgoing, incoming, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_sum(turn);
    return 1;
}

static void reserve_blocks(void) { reserve((long)count * ranks); }

static void expect_blocks(int turn) {
    for (int sender = 0; sender < ranks; ++sender) {
        expect(incoming + (long)sender * count, count, 1, seed_of(sender, turn), 1);
    }
}

static int allgather(int turn) {
    fill(outgoing, count, 1, seed_of(rank, turn));
    MPI_Allgather(outgoing, count, MPI_DOUBLE, incoming, count, MPI_DOUBLE, MPI_COMM_WORLD);
    expect_blocks(turn);
    return 1;
}

static int alltoall(int turn) {
    for (int receiver = 0; receiver < ranks; ++receiver) {
        fill(outgoing + (long)receiver * count, count, 1, seed_of(rank, turn + receiver));
    }
    MPI_Alltoall(outgoing, count, MPI_DOUBLE, incoming, count, MPI_DOUBLE, MPI_COMM_WORLD);
    expect_blocks(turn + rank);
    return 1;
}

const struct Case collective_cases[] = {
    {"barrier", barrier, NULL, NULL},
    {"bcast", bcast, NULL, NULL},
    {"reduce", reduce, NULL, NULL},
    {"allreduce", allreduce, NULL, NULL},
    {"iallreduce", iallreduce, NULL, NULL},
    {"allgather", allgather, reserve_blocks, NULL},
    {"alltoall", alltoall, reserve_blocks, NULL},
    {NULL, NULL, NULL, NULL},
};

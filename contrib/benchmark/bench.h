// What the parts of the benchmark's MPI program share. It is plain C, so that any MPI's mpicc builds it.
#pragma once

#include <mpi.h>
#include <stdbool.h>

// A case is a step that all ranks take together, again and again.
struct Case {
    const char* name;
    // Returns how many operations its time is to be divided by.
    int (*step)(int turn);
    void (*begin)(void);  // may be null, as may `end`
    void (*end)(void);
};

// Each ends with a case that has no name.
extern const struct Case message_cases[], collective_cases[], window_cases[];

// Each rank of the lower half leads a partner in the upper half. An odd one out has MPI_PROC_NULL.
extern int rank, ranks, partner;
extern bool leads;

extern int size;   // the number after the case's name
extern int count;  // doubles in so many bytes
extern double *outgoing, *incoming;
// Whether `fill` and `expect` cover every element, or only the first and the last.
extern bool thorough;

// Replaces both buffers.
void reserve(long doubles);

// Differs between ranks and between turns, and keeps every sum exact.
static inline double seed_of(int sender, int turn) { return turn % 1000 * ranks + sender + 1; }
// Sets element i, which is at data[i * stride], to seed + i.
void fill(double* data, int elements, int stride, double seed);
// Ends the job unless element i is seed + i * slope.
void expect(const double* data, int elements, int stride, double seed, double slope);

// Gives the rank a CPU of its own, unless the launcher has, or there are too few.
void take_cpu(void);
// Lets the calling thread run on any CPU.
void free_thread(void);
// Collective. Gives rank 0 the nanoseconds that a cache line takes between two CPUs, or 0 if there is only one.
double crossing_time(void);

/* What the programs share: the clock, the check of a result, and how many steps are timed. */
#ifndef PEERS_TIMING_H
#define PEERS_TIMING_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef SECONDS
#define SECONDS 0.12 /* the least time for a figure */
#endif
#ifndef TAKE_TURNS
#define TAKE_TURNS 0 /* 1 for perf/peers/alternate */
#endif

static inline double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "wrong result: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Returns the number on rank 0's next line of input, or 0 at its end. */
static inline long await_turn(MPI_Comm comm, int rank) {
    char line[32];
    long steps = rank == 0 && fgets(line, sizeof line, stdin) ? strtol(line, NULL, 10) : 0;
    MPI_Bcast(&steps, 1, MPI_LONG, 0, comm);
    return steps;
}

/* Answers each line with the seconds per step of that many steps. */
static inline void take_turns(double (*run_steps)(long), MPI_Comm comm) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    for (long steps; (steps = await_turn(comm, rank)) > 0;) {
        run_steps(steps / 4 + 1); /* the other job has had the caches */
        double seconds = run_steps(steps);
        if (rank == 0) printf("turn %g\n", seconds / (double)steps);
        fflush(stdout);
    }
}

/* Seconds per step, over the first doubling batch that lasts long enough. All ranks of `comm` call
 * `run_steps`, which returns the seconds that count. */
static inline double time_steps(double (*run_steps)(long), MPI_Comm comm) {
    if (TAKE_TURNS) take_turns(run_steps, comm);
    for (long steps = 1;; steps *= 2) {
        double start = now(), seconds = run_steps(steps), elapsed = now() - start;
        MPI_Bcast(&elapsed, 1, MPI_DOUBLE, 0, comm);
        if (TAKE_TURNS || (steps > 2 && elapsed > SECONDS)) return seconds / (double)steps;
    }
}

#endif

/* Timing one test at one size. */
#ifndef PERF_MEASURE_H
#define PERF_MEASURE_H

#include "bench/test.h"
#include "report/run.h"

struct measurement {
    const struct test *test;
    size_t bytes;
    size_t burst;
    weft_window_kind window_kind;
    bool across_nodes; /* for a test of all ranks, whether the job spans nodes */
    unsigned pairs;    /* at most */
    unsigned threads;
    double seconds;
};

static inline bool is_for_pairs(const struct test *test) {
    return test->cast == CAST_ORIGIN || test->cast == CAST_PAIR;
}

/* Collective over the job; the result is complete on rank 0. Returns false if the test cannot
 * run between these ranks. */
bool measure(const struct measurement *what, struct result *result);

/* Collective. Adds to a result the machine's own time for the same data. */
void measure_floor(const struct measurement *what, struct result *result);

/* The sum of a counter's two transports, as in frames("sent"). */
uint64_t frames(const char *direction);

#endif

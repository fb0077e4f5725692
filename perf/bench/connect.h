/* A plain TCP connection between the two ranks of a pair. */
#ifndef PERF_BENCH_CONNECT_H
#define PERF_BENCH_CONNECT_H

#include "bench/test.h"

/* Collective over the pair. Returns a socket that does not block, or -1 on both ranks. */
int connect_pair(weft_team *pair);

#endif

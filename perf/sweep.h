/* The measurements that a command line asks for, one after the other. */
#ifndef PERF_SWEEP_H
#define PERF_SWEEP_H

#include "options.h"

/* Collective. Rank 0 gets the results, and writes each to `table` as it comes, unless that is
 * null. Returns false, having set `error`, if a named test cannot run in this job. */
bool sweep(struct options *options, struct run *run, FILE *table);

struct progress {
    size_t total;
    double start;
    double last_report;
};

/* Says on standard error how far the work is, once every few seconds. */
void report_progress(struct progress *progress, size_t done, const char *activity);

#endif

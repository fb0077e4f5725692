/* What a rank costs as the job grows. */
#ifndef PERF_GROWTH_H
#define PERF_GROWTH_H

#include "options.h"

/* Launches a job of each size on this machine, and prints a row for each. */
void growth(const struct options *options);

/* The side of such a job's ranks. */
bool is_growth_probe(void);
int growth_probe_main(const struct options *options);

#endif

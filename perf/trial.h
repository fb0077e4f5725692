/* A measurement under other settings. Settings are read once in a process, so each rank starts a
 * child, and the children form a job of their own through their parents' allgather. This works
 * under any launcher. */
#ifndef PERF_TRIAL_H
#define PERF_TRIAL_H

#include "options.h"

/* Collective. Runs weft-perf with these arguments, of which the first is its name, and with the
 * setting at `value`, or unset if that is null. Rank 0 gets the results. */
void run_trial(const char *setting, const char *value, const char *const *arguments,
               struct run *run);

/* The child's side. */
bool is_trial(void);
int trial_main(struct options *options);

#endif

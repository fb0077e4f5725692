/* A job that a rank asks for: its programs, and where they run. No I/O. */
#ifndef WEFTRUN_SPAWN_H
#define WEFTRUN_SPAWN_H

#include "job.h"

/* Makes a job like `first` from the words of a request that follow spawn=; see boot/request.h.
 * The hosts of `first` keep their numbers, and `load` is how many ranks run on each. Call job_free
 * either way. */
bool spawn_prepare(struct job *job, const struct job *first, char *const *words, const int *load,
                   struct problem *problem);

#endif

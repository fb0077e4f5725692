/* Job exit, as start-up and finalize see it. */
#ifndef WEFT_SPMD_EXIT_H
#define WEFT_SPMD_EXIT_H

#include "dispatch/worker.h"

/* How many kinds of record it takes, from WEFT_KINDS_JOB on. */
enum { WEFT_EXIT_KINDS = 1 };

/* With the worker's lock held. */
weft_status weft_exit_start(struct weft_worker *worker);
void weft_exit_stop(void);

/* From progress: ends the job as weft_exit would. False if it is ending already. */
bool weft_exit_follow(int status);

/* In a forked child, whose weft_exit then ends only itself. */
void weft_exit_disown(void);

/* Whether this thread is taking the rank out of the job: it is in the exit callback or the exit
 * function, or in an atexit handler below that. */
bool weft_exit_is_leaving(void);

/* For a fatal error. If the job is ending anyway, this does not return and the rank leaves in
 * order, with the job's status. */
void weft_exit_if_ending(void);

#endif

/* A job as it will be run: the options, completed from the surroundings. */
#ifndef WEFTRUN_JOB_H
#define WEFTRUN_JOB_H

#include "options.h"
#include "plan.h"

#include <stdint.h>

struct job {
    struct options options; /* with the size, the hosts and all variables filled in */
    int *host_of_rank;
    bool in_allocation; /* of Slurm */
    bool is_spawned;
};

/* Completes job->options, which are parsed already. Call job_free either way. */
bool job_prepare(struct job *job, struct problem *problem);
void job_free(struct job *job);

/* Whether the name stands for the machine that weftrun runs on. No name is looked up. */
bool is_this_host(const char *name);

/* How many ranks it has room for: its slots, or else this machine's cores, or one. */
int host_capacity(const struct host *host);

/* Makes the plan for all of the job's hosts, for plan_free to free. It has only those with ranks,
 * in the order of their first, and `host_of_rank` is filled in with those numbers. */
void job_plan(const struct job *job, const char *parent_port, struct plan *plan, int *host_of_rank);

/* A time setting in milliseconds, rounded up. */
int milliseconds(uint64_t nanoseconds);

#endif

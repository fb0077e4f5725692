/* The variables that srun gives its tasks, which programs read to find their place and pick a GPU.
 * In an allocation, weftrun makes them describe its ranks. */
#ifndef WEFTRUN_SLURM_VARIABLES_H
#define WEFTRUN_SLURM_VARIABLES_H

#include "plan.h"

/* Adds those that are the same for all ranks, from the head's plan. */
void slurm_describe_job(const struct plan *plan, struct words *variables);

/* Sets the others in the calling process, which is the host's rank `index`. */
void slurm_describe_rank(const struct plan *plan, int index);

#endif

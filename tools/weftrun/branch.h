/* An agent that passes messages on: in the tree, to the hosts below it, and in a Slurm step, out of
 * what srun gives to all. It leaves its own host's ranks to a second agent, its child, so that
 * killing what they leave behind cannot hit an ssh. */
#ifndef WEFTRUN_BRANCH_H
#define WEFTRUN_BRANCH_H

#include "uplink.h"

/* Serves `count` hosts of the uplink's plan from `own` on. Returns whether all came to an end. */
bool branch_serve(struct uplink *uplink, int own, int count);

/* Runs as a task of the step on this list of hosts, and returns an exit status. */
int branch_main_in_step(const char *list);

#endif
